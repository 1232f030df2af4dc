import { Command } from 'commander';

export const renderCommand = (): Command => new Command('render');
