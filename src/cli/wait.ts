import { Command } from 'commander';
import {
  withExamples,
  withClusterOptions,
  withSelection,
  type ClusterOptions,
  type SelectionOptions,
} from './options.js';
import { EXIT } from './output.js';
import { connect, selectWork } from './session.js';

export function waitCommand(): Command {
  const command = new Command('wait')
    .summary('wait for runs or sweeps to end')
    .description(
      'Waits for runs or sweeps to end, and shows their progress. Exits with 0 if all succeeded, 1 if any did not, and 3 if it timed out.',
    );
  return withExamples(
    withClusterOptions(withSelection(command)),
    'wait sweep/search',
    'wait -l team=vision --timeout 2h',
  ).action(async (names: string[], options: ClusterOptions & SelectionOptions) => {
    const [{ awaitEndings }, { exitCodeOf }, session] = await Promise.all([
      import('./follow/endings.js'),
      import('./follow/watcher.js'),
      connect(options),
    ]);
    // This is the exit status if the program is cut short, as by a closed pipe.
    process.exitCode = EXIT.unknown;
    const runs = await selectWork(session, names, options.selector);
    process.exitCode = exitCodeOf(await awaitEndings(session, runs, { ...options, showsResults: true }));
  });
}
