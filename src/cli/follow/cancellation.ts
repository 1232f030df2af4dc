import { hasEnded, type ProjectRun, projectRuns } from '../../api/kinds.js';
import { CANCEL_ANNOTATION } from '../../api/labels.js';
import { hasStatus } from '../../kube/errors.js';
import type { Session } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';
import { Observer } from './observer.js';
import { type WatchedRun, watchRuns } from './watched-run.js';

/** Longer than a standby needs to take over from a leader that crashed. */
const PATIENCE_MS = 30_000;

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
export async function awaitRecord(session: Session, runs: ProjectRun[], timeout = PATIENCE_MS): Promise<void> {
  if (runs.length === 0) return;
  const observer = new Observer(session);
  const left: Set<WatchedRun> = new Set(
    watchRuns(observer, runs, (watched) => {
      const outcome = outcomeOf(watched);
      if (outcome && left.delete(watched)) console.log(`${watched.run.metadata.name}: ${outcome}`);
    }),
  );
  try {
    await observer.until(() => left.size === 0, timeout);
  } finally {
    observer.close();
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
