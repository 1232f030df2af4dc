import { isLive, type Pod } from '../../kube/objects.js';
import { podCondition } from '../diagnosis/containers.js';

/** Past a pod's grace period by this much, its node is not answering. */
const OVERDUE_MS = 15_000;

/** A deleted pod's `deletionTimestamp` is the end of its grace period. */
export function overdueAt({ metadata }: Pod): number {
  return Date.parse(metadata.deletionTimestamp ?? '') + OVERDUE_MS;
}

/** We never force-delete a pod: it may still be running, and writing. */
export function whyStuck(pod: Pod, now: number): string | undefined {
  const { name, finalizers = [] } = pod.metadata;
  const isCutOff = podCondition(pod, 'DisruptionTarget')?.reason === 'DeletionByTaintManager';
  if (!isCutOff && !(overdueAt(pod) <= now)) return undefined;
  if (isLive(pod) && pod.spec.nodeName)
    return `node "${pod.spec.nodeName}" has not confirmed that pod "${name}" stopped`;
  return finalizers.length > 0 ? `pod "${name}" is held by the finalizer ${finalizers.join(', ')}` : undefined;
}
