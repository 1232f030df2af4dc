import type { Command } from 'commander';
import { repeated } from '../arguments.js';
import { CliError } from '../errors.js';

export interface LaunchOptions {
  paramList?: string[];
  name?: string;
  label?: string[];
  detach?: boolean;
  dryRun?: boolean;
}

/** The flags that `run` and `rerun` share. */
export function withLaunchOptions(command: Command): Command {
  return command
    .option('-P, --param-list <name=value>', 'a parameter of the entry point (repeatable)', repeated)
    .option('--name <name>', 'the name of the new ProjectRun (default: generated)')
    .option('-l, --label <name=value>', 'a label of the new ProjectRun (repeatable)', repeated)
    .option('-d, --detach', 'print its name and return at once')
    .option('--dry-run', 'print the manifest, and create nothing in the cluster');
}

/** `name=value` arguments as a record, or undefined when there are none. */
export function parsePairs(pairs: string[] | undefined, flag: string): Record<string, string> | undefined {
  const values = new Map<string, string>();
  for (const pair of pairs ?? []) {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw new CliError(`${flag} ${JSON.stringify(pair)}: write it as name=value`);
    if (values.has(name)) throw new CliError(`${flag} gives ${JSON.stringify(name)} twice: keep one`);
    values.set(name, value);
  }
  return values.size > 0 ? Object.fromEntries(values) : undefined;
}
