import { hasEnded, type ProjectRun, projectRuns } from '../../api/kinds.js';
import type { Session } from '../cluster.js';

export async function cancelRun({ client }: Session, { metadata }: ProjectRun): Promise<void> {
  // With the UID, the patch cannot reach a later run of the same name.
  await client.patch(projectRuns, metadata, { metadata: { uid: metadata.uid }, spec: { cancel: true } });
}

/** Returns those that had yet to end. */
export async function cancelRuns(session: Session, runs: ProjectRun[]): Promise<ProjectRun[]> {
  for (const run of runs) {
    const phase = run.status?.phase;
    if (!hasEnded(phase)) await cancelRun(session, run);
    console.log(`${run.metadata.name}: ${hasEnded(phase) ? `already ${phase ?? ''}` : 'cancelling'}`);
  }
  return runs.filter((run) => !hasEnded(run.status?.phase));
}
