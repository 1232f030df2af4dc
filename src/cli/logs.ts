import { Command } from 'commander';
import type { LogChoice } from './follow/log-printer.js';
import { wholeNumber, withClusterOptions, type ClusterOptions } from './options.js';
import { connect } from './session.js';

export function logsCommand(): Command {
  const command = new Command('logs')
    .summary("print a run's logs")
    .description(
      'Prints the log of each attempt in turn. When the pods are gone, it prints what MLflow has, or the kept tail.',
    )
    .argument('<run>', 'the name of the run')
    .option('-f, --follow', 'go on until the run ends, across retries')
    .option('--rank <number>', 'the node of a torch run, or the index of an Indexed Job (default: 0)', wholeNumber)
    .option('-c, --container <name>', 'the container (default: the main one)');
  return withClusterOptions(command).action(
    async (name: string, options: ClusterOptions & LogChoice & { follow?: boolean }) => {
      const [{ showLogs }, session] = await Promise.all([import('./follow/logs.js'), connect(options)]);
      await showLogs(session, name, options);
    },
  );
}
