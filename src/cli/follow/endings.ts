import { attemptNumberOf, hasEnded } from '../../api/kinds.js';
import { oneLine } from '../../workload/diagnosis/messages.js';
import { isSweep, nameOf, type Work } from '../kinds.js';
import { CliError, EXIT } from '../output.js';
import type { Session } from '../session.js';
import { suchAs } from '../show/format.js';
import { bestLines } from '../sweep/standings.js';
import { checkOperator, isUnanswered } from './operator-check.js';
import { progressView } from './progress-view.js';
import { RestartLines } from './restarts.js';
import { resultLines } from './results.js';
import { isOver, stateOf, Watcher, watchRuns, type WatchedRun } from './watcher.js';

/** Prints each run's ending as it comes, and returns the runs as they ended. */
export async function awaitEndings(
  session: Session,
  runs: Work[],
  { timeout, showsResults }: { timeout?: number; showsResults?: boolean },
): Promise<Work[]> {
  const ended: Work[] = [];
  const tell = (watched: WatchedRun<Work>): void => {
    ended.push(watched.run);
    if (showsResults) for (const line of resultsOf(watched.run)) console.error(line);
    console.log(stateOf(watched));
  };
  for (const run of runs) if (hasEnded(run.status?.phase)) tell({ run, deleted: false });
  if (ended.length === runs.length) return ended;

  const watcher = new Watcher(session);
  const going = runs.filter(({ status }) => !hasEnded(status?.phase));
  const restarts = new Map<WatchedRun<Work>, RestartLines>();
  const left: Set<WatchedRun<Work>> = new Set(
    watchRuns(watcher, going, (watched) => {
      if (isOver(watched) || restarts.get(watched)?.hasNew) view?.clear();
      restarts.get(watched)?.tellNew();
      if (!isOver(watched)) view?.onChange(watched);
      else if (left.delete(watched)) tell(watched);
    }),
  );
  const view = showsResults ? progressView(left) : undefined;
  const suspect = (): Work | undefined => ([...left].find(({ run }) => isUnanswered(run)) ?? [...left][0])?.run;
  void checkOperator(session, suspect, watcher.signal, () => view?.clear());
  for (const watched of [...left].filter(isOfRun))
    restarts.set(watched, new RestartLines(watched, attemptNumberOf(watched.run.status ?? {}) - 1));
  try {
    await watcher.until(() => left.size === 0, timeout);
  } finally {
    view?.close();
    watcher.close();
  }
  const [first] = left;
  if (!first) return ended;
  throw new CliError(`timed out waiting for ${suchAs(left.size, stateOf(first))}`, EXIT.unknown);
}

function isOfRun(watched: WatchedRun<Work>): watched is WatchedRun {
  return !isSweep(watched.run);
}

/** With the warnings that say what they lack. */
function resultsOf(run: Work): string[] {
  const warnings = run.status?.warnings?.filter((warning) => /^(metrics|outputs): /.test(warning)) ?? [];
  const lines = [
    ...warnings.map((warning) => `warning: ${oneLine(warning)}`),
    ...(isSweep(run) ? bestLines(run) : resultLines(run)),
  ];
  return lines.map((line) => `${nameOf(run)}: ${line}`);
}
