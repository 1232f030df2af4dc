import { Command } from 'commander';
import { withClusterOptions, withLaunchOptions, type ClusterOptions, type LaunchOptions } from './options.js';
import { connect } from './session.js';

export function rerunCommand(): Command {
  const command = new Command('rerun')
    .summary('submit a run again, and follow it')
    .description('Submits a copy of a run under a new name, with the same commit or the same copy of the code.')
    .argument('<run>', 'the run to repeat');
  return withClusterOptions(withLaunchOptions(command)).action(
    async (name: string, options: ClusterOptions & LaunchOptions) => {
      const [{ submitAgain }, session] = await Promise.all([import('./submit/again.js'), connect(options)]);
      process.exitCode = await submitAgain(session, name, options);
    },
  );
}
