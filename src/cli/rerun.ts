import { Command } from 'commander';

export const rerunCommand = (): Command => new Command('rerun');
