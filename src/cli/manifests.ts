import { Command } from 'commander';

export const manifestsCommand = (): Command => new Command('manifests');
