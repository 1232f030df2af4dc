import { Command } from 'commander';

export const waitCommand = (): Command => new Command('wait');
