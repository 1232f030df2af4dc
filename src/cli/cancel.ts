import { Command } from 'commander';

export const cancelCommand = (): Command => new Command('cancel');
