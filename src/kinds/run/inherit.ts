import { parentOf, runSweeps, type ProjectRun, type RunSweep } from '../../api/kinds.js';
import type { RunStatus } from '../../api/run-status.js';
import type { Cluster } from '../../kube/cluster.js';
import { ConflictError } from '../../kube/errors.js';
import { isDeleting } from '../../kube/objects.js';

// A run of a sweep starts out as prepared as the sweep's first run became: it has the same needs, commit, copy of the code,
// versions and image, and makes no Job or ConfigMap to get them.

export function isNewInSweep(run: ProjectRun): boolean {
  return run.status?.phase === undefined && parentOf(run, runSweeps) !== undefined;
}

/** The status to start from. What a sweep has pinned never changes, so it need not be stored before the Job is made. */
export async function inheritedStatus(run: ProjectRun, cluster: Cluster): Promise<RunStatus> {
  const owner = parentOf(run, runSweeps);
  if (!owner) return {};
  const isOwner = (sweep: RunSweep | undefined): sweep is RunSweep => sweep?.metadata.uid === owner.uid;
  const cached = cluster.cache.get(runSweeps, owner);
  // A sweep lists a run before it creates it, and a new leader's cache can be behind that.
  const isListed =
    isOwner(cached) && cached.status?.active?.some(({ number }) => run.metadata.name.endsWith(`-${number}`));
  const sweep = isListed ? cached : await cluster.refresh(runSweeps, owner);
  // The run is about to be deleted with its sweep, or to be orphaned.
  if (!isOwner(sweep) && !isDeleting(run)) throw new ConflictError();
  const pinned = isOwner(sweep) ? sweep.status?.pinned : undefined;
  if (!pinned) return {};
  const { needs, source, environment, build, image } = pinned;
  return { needs, source, environment, build, inherited: { uid: owner.uid, image } };
}

/** False for a run that has since lost its sweep, and with it the ConfigMaps that its status names. */
export function hasInherited(run: ProjectRun, { inherited }: RunStatus): boolean {
  return inherited !== undefined && inherited.uid === parentOf(run, runSweeps)?.uid;
}
