import { Command } from 'commander';
import { withClusterOptions, withSelection, type ClusterOptions, type SelectionOptions } from './options.js';
import { connect, selectRuns } from './session.js';

type CancelOptions = ClusterOptions & SelectionOptions & { wait?: boolean };

export function cancelCommand(): Command {
  const command = new Command('cancel')
    .summary('stop runs for good')
    .description('Stops runs for good, and keeps their records. A run that has ended stays as it is.')
    .option('--wait', 'return when their pods are gone');
  return withClusterOptions(withSelection(command)).action(async (names: string[], options: CancelOptions) => {
    const [{ cancelRuns, awaitRecord, awaitEndings }, session] = await Promise.all([
      import('./follow/endings.js'),
      connect(options),
    ]);
    const cancelled = await cancelRuns(session, await selectRuns(session, names, options.selector));
    const deadline = Date.now() + (options.timeout ?? Infinity);
    await awaitRecord(session, cancelled, options.timeout ?? (options.wait ? Infinity : undefined));
    if (options.wait ?? options.timeout) await awaitEndings(session, cancelled, { timeout: deadline - Date.now() });
  });
}
