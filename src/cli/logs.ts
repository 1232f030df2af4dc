import { Command } from 'commander';

export const logsCommand = (): Command => new Command('logs');
