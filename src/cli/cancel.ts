import { Command } from 'commander';
import {
  withExamples,
  withClusterOptions,
  withSelection,
  type ClusterOptions,
  type SelectionOptions,
} from './options.js';
import { connect, selectRuns } from './session.js';

type CancelOptions = ClusterOptions & SelectionOptions & { wait?: boolean };

export function cancelCommand(): Command {
  const command = new Command('cancel')
    .summary('stop runs for good')
    .description('Stops runs for good, and keeps their records. A run that has ended stays as it is.')
    .option('--wait', 'return when their pods are gone');
  return withExamples(withClusterOptions(withSelection(command)), 'cancel train', 'cancel -l sweep=lr --wait').action(
    async (names: string[], options: CancelOptions) => {
      const [{ cancellation, sendToAll, awaitRecord }, { awaitEndings }, session] = await Promise.all([
        import('./follow/requests.js'),
        import('./follow/endings.js'),
        connect(options),
      ]);
      const cancelled = await sendToAll(session, await selectRuns(session, names, options.selector), cancellation);
      const deadline = Date.now() + (options.timeout ?? Infinity);
      await awaitRecord(session, cancelled, cancellation, options.timeout ?? (options.wait ? Infinity : undefined));
      if (options.wait ?? options.timeout) await awaitEndings(session, cancelled, { timeout: deadline - Date.now() });
    },
  );
}
