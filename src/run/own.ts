import type { ProjectRun } from '../api/kinds.js';
import { hasEnded } from '../api/kinds.js';
import type { Cache } from '../kube/cache.js';
import { isDeleting, isOwnedBy, type Job, type Pod } from '../kube/objects.js';
import { jobs, pods } from '../kube/resources.js';
import { childName } from './children.js';
import { withStopEvent } from './diagnosis/interruption.js';

export interface Own {
  job?: Job;
  strays: Job[];
  pods: readonly Pod[];
}

export function jobNameOf(run: ProjectRun): string {
  return run.status?.jobName ?? childName(run);
}

/** The run's main Job and its pods. They are told by UID, since anyone can copy a name or a label. */
export function ownOf(run: ProjectRun, cache: Cache): Own {
  const { namespace, uid } = run.metadata;
  const { jobUid: recorded, phase } = run.status ?? {};
  const name = jobNameOf(run);
  const named = cache.get(jobs, { namespace, name });
  const owned = named !== undefined && isOwnedBy(named, uid);
  // `kubectl delete --cascade=orphan` takes the Job away from the run.
  if (named && !owned && isDeleting(run)) return { strays: [], pods: [] };

  const isTheOne = recorded === undefined ? owned && !hasEnded(phase) : named?.metadata.uid === recorded;
  const job = isTheOne ? named : undefined;
  const jobUid = recorded ?? job?.metadata.uid;
  const strays = owned && !isTheOne ? [named] : [];
  if (jobUid === undefined) return { strays, pods: [] };
  const orphans = cache.ownedBy(pods, uid).filter((pod) => isOrphanOf(pod, jobUid, name));
  const inNamespace = ({ metadata }: Pod): boolean => metadata.namespace === namespace;
  const found = [...cache.ownedBy(pods, jobUid), ...orphans].filter(inNamespace);
  return { job, strays, pods: found.map((pod) => withStopEvent(pod, cache.warningOf(pod.metadata.uid))) };
}

/** A Job deleted with no propagation policy leaves its pods running, with its UID in a label. */
function isOrphanOf({ metadata }: Pod, jobUid: string, jobName: string): boolean {
  return (
    !metadata.ownerReferences?.length &&
    metadata.labels?.['batch.kubernetes.io/controller-uid'] === jobUid &&
    metadata.name.startsWith(`${jobName}-`)
  );
}
