import { hasEnded, type ProjectRun } from '../../api/kinds.js';
import type { Session } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';
import { Observer } from './observer.js';
import { stateOf } from './report.js';
import { isOver, type WatchedRun, watchRuns } from './watched-run.js';

/** Prints each run's ending as it comes, and returns the runs as they ended. */
export async function awaitEndings(
  session: Session,
  runs: ProjectRun[],
  { timeout }: { timeout?: number },
): Promise<ProjectRun[]> {
  const ended = runs.filter(({ status }) => hasEnded(status?.phase));
  for (const run of ended) console.log(stateOf({ run, deleted: false }));
  if (ended.length === runs.length) return ended;

  const observer = new Observer(session);
  const going = runs.filter(({ status }) => !hasEnded(status?.phase));
  const left: Set<WatchedRun> = new Set(
    watchRuns(observer, going, (watched) => {
      if (!isOver(watched) || !left.delete(watched)) return;
      ended.push(watched.run);
      console.log(stateOf(watched));
    }),
  );
  try {
    await observer.until(() => left.size === 0, timeout);
  } finally {
    observer.close();
  }
  const [first] = left;
  if (!first) return ended;
  const which = left.size > 1 ? `${left.size} runs, such as ` : '';
  throw new CliError(`timed out waiting for ${which}${stateOf(first)}`, EXIT.unknown);
}
