import { projectRuns } from '../api/kinds.js';
import { resize, type Resize } from '../distributed/ray/resize.js';
import { boundsOf, specifiedSize } from '../distributed/ray/size.js';
import { hasStatus } from '../kube/errors.js';
import type { Session } from './cluster.js';
import { getRun } from './follow/select.js';

/** Edits one worker group, and returns the line that says so. */
export async function scale(session: Session, name: string, wish: Resize): Promise<string> {
  const run = await getRun(session, name);
  const { position, group } = resize(run, wish);
  const { uid, generation } = run.metadata;
  try {
    await session.client.patch(projectRuns, run.metadata, [
      { op: 'test', path: '/metadata/uid', value: uid },
      { op: 'test', path: '/metadata/generation', value: generation },
      { op: 'replace', path: `/spec/ray/workerGroups/${position}`, value: group },
    ]);
  } catch (error) {
    // Somebody else edited the run meanwhile: build on their edit.
    if (!hasStatus(error, 422)) throw error;
    const { metadata } = await getRun(session, name);
    if (metadata.generation === generation) throw error;
    return scale(session, name, wish);
  }
  const { min, max } = boundsOf(group);
  const size = run.spec.ray?.autoscale ? `autoscales between ${min} and ${max}` : `scaled to ${specifiedSize(group)}`;
  return `${run.metadata.name}: group "${group.name}" ${size}`;
}
