import { isDeleting, isLive, type Pod } from '../../kube/objects.js';
import { isReady, podCondition } from './containers.js';
import { disruptionOf, nodeOf } from './interruption.js';
import type { WaitReason, WarningOf } from './messages.js';

/** A pod that is this long past its grace period is on a node that does not answer. */
const OVERDUE_MS = 15_000;

const REMEDY = 'if the node is gone for good, delete its Node object';

/** A deleted pod's `deletionTimestamp` is the end of its grace period. */
function overdueAt({ metadata }: Pod): number {
  return Date.parse(metadata.deletionTimestamp ?? '') + OVERDUE_MS;
}

/** When the next of these pods will be overdue, if it is still there. */
export function nextOverdueAt(pods: readonly Pod[], now: number): number {
  return Math.min(...pods.map(overdueAt).filter((time) => time > now));
}

/** Whether a pod was told to stop, and cannot end because its node does not answer. */
export function isStranded(pod: Pod, now: number): boolean {
  if (!isLive(pod) || !isDeleting(pod) || !pod.spec.nodeName) return false;
  return overdueAt(pod) <= now || (disruptionOf(pod)?.reason === 'DeletionByTaintManager' && !knowsOfDeletion(pod));
}

/** Whether nothing has been heard from a pod's node, so that it may have stopped at any time since. */
export function isCutOff(pod: Pod, warningOf: WarningOf, now: number): boolean {
  return (isStranded(pod, now) && !knowsOfDeletion(pod)) || isOnUnreadyNode(pod, warningOf);
}

/** A node that has only been tainted, or is slow to stop the pod, still reports that. */
function knowsOfDeletion({ metadata, status }: Pod): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? Infinity);
}

/** The node controller marks the pod as not ready, and leaves what the kubelet said of its containers. */
function isOnUnreadyNode(pod: Pod, warningOf: WarningOf): boolean {
  const isMarked = !isReady(pod) && podCondition(pod, 'ContainersReady')?.status === 'True';
  return isLive(pod) && isMarked && warningOf(pod.metadata.uid)?.reason === 'NodeNotReady';
}

/** Why a deleted pod does not go. We never force-delete one: it may still be running, and writing. */
export function whyStuck(pod: Pod, now: number): string | undefined {
  const { name, finalizers = [] } = pod.metadata;
  if (isStranded(pod, now)) return `${nodeOf(pod)} has not confirmed that pod "${name}" stopped; ${REMEDY}`;
  const isHeld = overdueAt(pod) <= now && finalizers.length > 0;
  return isHeld ? `pod "${name}" is held by the finalizer ${finalizers.join(', ')}` : undefined;
}

/** Names a node that does not answer, also in the minutes before Kubernetes begins to evict its pods. */
export function whyNodeLost(pods: readonly Pod[], warningOf: WarningOf, now: number): WaitReason | undefined {
  const explain = (pod: Pod): string | undefined => {
    if (isStranded(pod, now)) return whyStuck(pod, now);
    return isOnUnreadyNode(pod, warningOf)
      ? `${nodeOf(pod)} of pod "${pod.metadata.name}" does not answer; ${REMEDY}`
      : undefined;
  };
  const [message] = pods.flatMap((pod) => explain(pod) ?? []).sort();
  return message === undefined ? undefined : { reason: 'NodeLost', message };
}
