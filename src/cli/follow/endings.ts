import { attemptNumberOf, hasEnded, projectRuns, type ProjectRun } from '../../api/kinds.js';
import { CANCEL_ANNOTATION } from '../../api/labels.js';
import { hasStatus } from '../../kube/errors.js';
import { oneLine } from '../../workload/diagnosis/messages.js';
import { CliError, EXIT } from '../output.js';
import type { Session } from '../session.js';
import { progressView } from './progress-view.js';
import { RestartLines } from './restarts.js';
import { resultLines } from './results.js';
import { isOver, stateOf, Watcher, watchRuns, type WatchedRun } from './watcher.js';

/** Prints each run's ending as it comes, and returns the runs as they ended. */
export async function awaitEndings(
  session: Session,
  runs: ProjectRun[],
  { timeout, showsResults }: { timeout?: number; showsResults?: boolean },
): Promise<ProjectRun[]> {
  const ended: ProjectRun[] = [];
  const tell = (watched: WatchedRun): void => {
    ended.push(watched.run);
    if (showsResults) for (const line of resultsOf(watched.run)) console.error(line);
    console.log(stateOf(watched));
  };
  for (const run of runs) if (hasEnded(run.status?.phase)) tell({ run, deleted: false });
  if (ended.length === runs.length) return ended;

  const watcher = new Watcher(session);
  const going = runs.filter(({ status }) => !hasEnded(status?.phase));
  const restarts = new Map<WatchedRun, RestartLines>();
  const left: Set<WatchedRun> = new Set(
    watchRuns(watcher, going, (watched) => {
      if (isOver(watched) || restarts.get(watched)?.hasNew) view?.clear();
      restarts.get(watched)?.tellNew();
      if (!isOver(watched)) view?.onChange(watched);
      else if (left.delete(watched)) tell(watched);
    }),
  );
  const view = showsResults ? progressView(left) : undefined;
  for (const watched of left)
    restarts.set(watched, new RestartLines(watched, attemptNumberOf(watched.run.status ?? {}) - 1));
  try {
    await watcher.until(() => left.size === 0, timeout);
  } finally {
    view?.close();
    watcher.close();
  }
  const [first] = left;
  if (!first) return ended;
  const which = left.size > 1 ? `${left.size} runs, such as ` : '';
  throw new CliError(`timed out waiting for ${which}${stateOf(first)}`, EXIT.unknown);
}

/** With the warnings that say what they lack. */
function resultsOf(run: ProjectRun): string[] {
  const warnings = run.status?.warnings?.filter((warning) => /^(metrics|outputs): /.test(warning)) ?? [];
  const lines = [...warnings.map((warning) => `warning: ${oneLine(warning)}`), ...resultLines(run)];
  return lines.map((line) => `${run.metadata.name}: ${line}`);
}

/** Longer than a standby needs to take over from a leader that crashed. */
const RECORD_TIMEOUT_MS = 30_000;

export async function cancelRun({ client }: Session, { metadata }: ProjectRun): Promise<void> {
  const { uid } = metadata;
  // With the UID, the patch cannot reach a later run of the same name.
  const patch = { metadata: { uid, annotations: { [CANCEL_ANNOTATION]: uid } }, spec: { cancel: true } };
  await client.patch(projectRuns, metadata, patch);
}

/** Asks for each run to be cancelled. Returns those that had yet to end. */
export async function cancelRuns(session: Session, runs: ProjectRun[]): Promise<ProjectRun[]> {
  const asked: ProjectRun[] = [];
  for (const run of runs) {
    const isGoing = !hasEnded(run.status?.phase);
    if (isGoing && (await cancelIfPresent(session, run))) asked.push(run);
    else console.log(`${run.metadata.name}: already ${isGoing ? 'deleted' : (run.status?.phase ?? '')}`);
  }
  return asked;
}

/** Prints what came of each cancel once status has it, and throws if no operator records one in time. */
export async function awaitRecord(session: Session, runs: ProjectRun[], timeout = RECORD_TIMEOUT_MS): Promise<void> {
  if (runs.length === 0) return;
  const watcher = new Watcher(session);
  const left: Set<WatchedRun> = new Set(
    watchRuns(watcher, runs, (watched) => {
      const outcome = outcomeOf(watched);
      if (outcome && left.delete(watched)) console.log(`${watched.run.metadata.name}: ${outcome}`);
    }),
  );
  try {
    await watcher.until(() => left.size === 0, timeout);
  } finally {
    watcher.close();
  }
  const [first] = left;
  if (!first) return;
  const which = `${left.size > 1 ? `${left.size} runs, such as ` : ''}${first.run.metadata.name}`;
  throw new CliError(
    `no operator has recorded the cancel of ${which}; the request stands until one watches ${session.namespace}`,
    EXIT.unknown,
  );
}

function outcomeOf({ run: { status: { phase, reason } = {} }, deleted }: WatchedRun): string | undefined {
  if (reason === 'Cancelled') return 'cancelling';
  if (phase === 'Stopping' || hasEnded(phase)) return `already ${phase ?? ''}`;
  return deleted ? 'already deleted' : undefined;
}

async function cancelIfPresent(session: Session, run: ProjectRun): Promise<boolean> {
  try {
    await cancelRun(session, run);
    return true;
  } catch (error) {
    // One that was deleted since it was listed must not leave the rest of a sweep running.
    if (hasStatus(error, 404)) return false;
    throw error;
  }
}
