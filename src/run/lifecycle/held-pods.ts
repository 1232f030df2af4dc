import { hasEnded } from '../../api/kinds.js';
import { POD_FINALIZER, RUN_UID_LABEL } from '../../api/labels.js';
import { addFinalizer, removeFinalizer, type Action } from '../../kube/actions.js';
import { isDeleting, type Pod } from '../../kube/objects.js';
import { pods as podResource } from '../../kube/resources.js';
import { isActive } from '../diagnosis/containers.js';
import { interruptionOf, isHeldPod } from '../diagnosis/interruption.js';
import { lingeringSidecar } from '../diagnosis/sidecar.js';
import { awaitsCount } from '../diagnosis/success.js';
import { mainNameOf, mainStatusOf } from '../draft.js';
import type { Situation } from '../situation.js';

/** More wait for the next reconcile, so that a cancel does not. */
const MOST_AT_ONCE = 50;

/**
 * A deleted pod is gone within seconds, and only the pod shows that it was interrupted. So a main pod is held by a
 * finalizer for as long as the run's ending may depend on it, and no longer: a held pod holds up a drain.
 */
export function holdOrRelease(situation: Situation, isAboutToStop: boolean): Action[] {
  const { run, status, pods, cache } = situation;
  const isDecided = status.phase === 'Stopping' || hasEnded(status.phase);
  if (isAboutToStop && !isDecided) return [];

  const own = new Set(pods.map(({ metadata }) => metadata.uid));
  // Those of a Job that the run has disowned. Until the Job is recorded, it may only be missing from the cache.
  const others = isDecided || status.jobUid || isDeleting(run) ? cache.ownedBy(podResource, run.metadata.uid) : [];
  const needed = new Set(isDecided ? [] : pods.filter(mayDecideEnding));
  const released = [...pods.filter((pod) => !needed.has(pod)), ...others.filter((pod) => !own.has(pod.metadata.uid))];
  // The Job's template brings the finalizer, but for a Job that 0.1.0 made, or after `projectrun release`.
  // A pod that has lost the run's label is released as abandoned, and stays so.
  const isLabelled = ({ metadata }: Pod): boolean => metadata.labels?.[RUN_UID_LABEL] === run.metadata.uid;
  const unheld = [...needed].filter((pod) => isActive(pod) && !isHeldPod(pod) && isLabelled(pod));
  return [
    ...released.flatMap((pod) => removeFinalizer(podResource, pod, POD_FINALIZER)),
    ...unheld.flatMap((pod) => addFinalizer(podResource, pod, POD_FINALIZER)),
  ].slice(0, MOST_AT_ONCE);
}

function mayDecideEnding(pod: Pod): boolean {
  if (!awaitsCount(pod)) return false;
  const main = mainNameOf(pod);
  const isOver = mainStatusOf(pod)?.state?.terminated?.exitCode === 0 || lingeringSidecar(pod, main) !== undefined;
  return !isOver || interruptionOf(pod, main) !== undefined;
}
