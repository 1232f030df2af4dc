import { Command } from 'commander';
import {
  withExamples,
  withClusterOptions,
  withSelection,
  type ClusterOptions,
  type SelectionOptions,
} from './options.js';
import { EXIT } from './output.js';
import { connect, selectRuns } from './session.js';

export function waitCommand(): Command {
  const command = new Command('wait')
    .summary('wait for runs to end')
    .description(
      'Waits for runs to end, and shows their progress. Exits with 0 if all succeeded, 1 if any did not, and 3 if it timed out.',
    );
  return withExamples(withClusterOptions(withSelection(command)), 'wait -l sweep=lr --timeout 2h').action(
    async (names: string[], options: ClusterOptions & SelectionOptions) => {
      const [{ awaitEndings }, { exitCodeOf }, session] = await Promise.all([
        import('./follow/endings.js'),
        import('./follow/watcher.js'),
        connect(options),
      ]);
      // This is the exit status if the program is cut short, as by a closed pipe.
      process.exitCode = EXIT.unknown;
      const runs = await selectRuns(session, names, options.selector);
      process.exitCode = exitCodeOf(await awaitEndings(session, runs, { ...options, showsResults: true }));
    },
  );
}
