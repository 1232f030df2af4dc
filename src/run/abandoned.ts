import { projectRuns } from '../api/kinds.js';
import { JOB_FINALIZER, POD_FINALIZER } from '../api/labels.js';
import type { Outcome } from '../controller/outcome.js';
import { remove, removeFinalizer } from '../kube/actions.js';
import type { Cache } from '../kube/cache.js';
import type { Cluster } from '../kube/cluster.js';
import type { KubeObject, OwnerReference, Ref } from '../kube/objects.js';
import { jobs, pods } from '../kube/resources.js';

function runOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ kind, controller }) => kind === projectRuns.kind && controller);
}

/** Whether a Job still has our finalizer, and no run in sight that would take it off. */
export function seemsAbandoned(job: KubeObject, cache: Cache): boolean {
  if (!job.metadata.finalizers?.includes(JOB_FINALIZER)) return false;
  const owner = runOf(job);
  return !owner || cache.get(projectRuns, { ...owner, namespace: job.metadata.namespace })?.metadata.uid !== owner.uid;
}

/** Lets go of a Job whose run was deleted before it could record the Job. */
export async function reconcileAbandoned(ref: Ref, cluster: Cluster): Promise<Outcome> {
  const job = cluster.cache.get(jobs, ref);
  if (!job || !seemsAbandoned(job, cluster.cache)) return {};
  const owner = runOf(job);
  const live = owner && (await cluster.refresh(projectRuns, { name: owner.name, namespace: ref.namespace }));
  if (owner && live?.metadata.uid === owner.uid) return {};
  for (const action of [...(owner ? remove(jobs, job) : []), ...removeFinalizer(jobs, job, JOB_FINALIZER)]) {
    await cluster.perform(action);
  }
  return {};
}

/** Lets go of a pod that no run will. Should its run turn up after all, that holds the pod again. */
export async function releaseAbandonedPod(ref: Ref, cluster: Cluster): Promise<Outcome> {
  const pod = cluster.cache.get(pods, ref) ?? (await cluster.refresh(pods, ref));
  for (const action of pod ? removeFinalizer(pods, pod, POD_FINALIZER) : []) await cluster.perform(action);
  return {};
}
