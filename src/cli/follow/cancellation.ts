import { hasEnded, type ProjectRun, projectRuns } from '../../api/kinds.js';
import { hasStatus } from '../../kube/errors.js';
import type { Session } from '../cluster.js';

export async function cancelRun({ client }: Session, { metadata }: ProjectRun): Promise<void> {
  // With the UID, the patch cannot reach a later run of the same name.
  await client.patch(projectRuns, metadata, { metadata: { uid: metadata.uid }, spec: { cancel: true } });
}

/** Returns those that had yet to end. */
export async function cancelRuns(session: Session, runs: ProjectRun[]): Promise<ProjectRun[]> {
  for (const run of runs) console.log(`${run.metadata.name}: ${await cancelIfGoing(session, run)}`);
  return runs.filter((run) => !hasEnded(run.status?.phase));
}

async function cancelIfGoing(session: Session, run: ProjectRun): Promise<string> {
  const phase = run.status?.phase;
  if (hasEnded(phase)) return `already ${phase ?? ''}`;
  try {
    await cancelRun(session, run);
    return 'cancelling';
  } catch (error) {
    // One that was deleted since it was listed must not leave the rest of a sweep running.
    if (hasStatus(error, 404)) return 'already deleted';
    throw error;
  }
}
