import { Command } from 'commander';
import { type ClusterOptions, connect, withClusterOptions } from './cluster.js';
import { EXIT } from './errors.js';
import { type SelectionOptions, withSelection } from './follow/options.js';

export function waitCommand(): Command {
  const command = new Command('wait')
    .summary('wait for runs to end')
    .description('Waits for runs to end. Exits with 0 if all succeeded, 1 if any did not, and 3 if it timed out.');
  return withClusterOptions(withSelection(command)).action(
    async (names: string[], options: ClusterOptions & SelectionOptions) => {
      const [{ selectRuns }, { awaitEndings }, { exitCodeOf }, session] = await Promise.all([
        import('./follow/select.js'),
        import('./follow/endings.js'),
        import('./follow/report.js'),
        connect(options),
      ]);
      // Stands if the program is cut short, as by a closed pipe.
      process.exitCode = EXIT.unknown;
      const runs = await selectRuns(session, names, options.selector);
      process.exitCode = exitCodeOf(await awaitEndings(session, runs, options));
    },
  );
}
