import { Command } from 'commander';

export const tensorboardCommand = (): Command => new Command('tensorboard');
