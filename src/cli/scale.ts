import { Command } from 'commander';

export const scaleCommand = (): Command => new Command('scale');
