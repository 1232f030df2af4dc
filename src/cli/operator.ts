import { Command } from 'commander';

export const operatorCommand = (): Command => new Command('operator');
