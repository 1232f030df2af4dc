import { findTrue } from '../../kube/conditions.js';
import { hasFinalizer, isLive, type Job, type JobCondition, type Pod, type Volume } from '../../kube/objects.js';
import { mainNameOf } from '../pod.js';
import { millis } from './containers.js';
import { hasPodFinalizer, interruptionOf, type Interruption } from './interruption.js';

// A Job counts every pod that exits with 0 as a success, also one that only did so because it was told to stop.

export const INDEX_ANNOTATION = 'batch.kubernetes.io/job-completion-index';
const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';

/** The Job takes its finalizer off once it has counted a pod, and before it stops one for a suspension. */
export function awaitsCount(pod: Pod): boolean {
  return hasFinalizer(pod, JOB_TRACKING);
}

export function finishedByItself(pod: Pod): boolean {
  return pod.status?.phase === 'Succeeded' && !interruptionOf(pod, mainNameOf(pod));
}

/** A kubelet sends a pod's Events apart from its status, so they can come later. */
const EVENT_DELAY_MS = 10_000;

/** Whether only its Events can tell that neither a probe nor a limit on storage stopped it. */
export function needsEventsToTell(pod: Pod): boolean {
  const { containers, volumes = [] } = pod.spec;
  const main = containers.find(({ name }) => name === mainNameOf(pod));
  const canBeStopped =
    (main?.livenessProbe ?? main?.startupProbe) !== undefined ||
    containers.some(({ resources }) => resources?.limits?.['ephemeral-storage']) ||
    volumes.some(limitsDisk);
  return canBeStopped && finishedByItself(pod);
}

export function limitsDisk({ emptyDir }: Volume): boolean {
  return emptyDir?.sizeLimit !== undefined && emptyDir.medium !== 'Memory';
}

/** From when those Events can be read, if the Job's success rests on such a pod. */
export function eventsDueAt(job: Job | undefined, pods: readonly Pod[]): number | undefined {
  const success = job && successCondition(job);
  return success && pods.some(needsEventsToTell) ? millis(success.lastTransitionTime) + EVENT_DELAY_MS : undefined;
}

/** The first condition by which a Job claims its success. */
export function successCondition({ status }: Job): JobCondition | undefined {
  return findTrue(status?.conditions, 'SuccessCriteriaMet') ?? findTrue(status?.conditions, 'Complete');
}

/** Only these two conditions end a Job. */
export function endCondition({ status }: Job): JobCondition | undefined {
  return findTrue(status?.conditions, 'Complete') ?? findTrue(status?.conditions, 'Failed');
}

export function successesOf({ status }: Job): number {
  return (status?.succeeded ?? 0) + (status?.uncountedTerminatedPods?.succeeded?.length ?? 0);
}

/** Whether all that is left is for the Job to say so. */
export function isWorkDone(job: Job, pods: readonly Pod[]): boolean {
  if (pods.some(isLive)) return false;
  return Math.max(successesOf(job), pods.filter(finishedByItself).length) >= (job.spec.completions ?? 1);
}

/** The first interrupted pod that the Job counts as a success, or is about to. */
export function falseSuccess(job: Job, pods: readonly Pod[]): (Interruption & { pod: Pod }) | undefined {
  const interrupted = pods.flatMap((pod) => {
    const interruption = pod.status?.phase === 'Succeeded' && interruptionOf(pod, mainNameOf(pod));
    return interruption ? [{ ...interruption, pod }] : [];
  });
  if (interrupted.length === 0) return undefined;
  const finished = pods.filter(finishedByItself);
  return interrupted
    .sort((a, b) => a.at - b.at)
    .find((each) => !wasSurplus(job, each) && isCounted(job, each, finished));
}

/** A Job that has met its `successPolicy` stops the pods that it no longer needs. */
function wasSurplus({ status }: Job, { reason, at }: Interruption): boolean {
  const met = findTrue(status?.conditions, 'SuccessCriteriaMet');
  if (met?.reason !== 'SuccessPolicy') return false;
  // In a tie, a deletion is the Job's own, and an eviction is what met the policy.
  return at >= millis(met.lastTransitionTime) + (reason === 'PodDeleted' ? -1 : 1000);
}

/** A Job does not say which pods it has counted, so this looks for a success that no other pod accounts for. */
function isCounted(job: Job, { pod, reason }: Interruption & { pod: Pod }, finished: readonly Pod[]): boolean {
  if (awaitsCount(pod)) return true;
  if (reason === 'PodDeleted' && !hasPodFinalizer(pod)) return false;
  const index = indexOf(pod);
  if (index !== undefined) return isCompleted(job, index) && !finished.some((other) => indexOf(other) === index);
  // Of many completions, the pods that account for the earlier ones may be gone.
  if (reason === 'PodDeleted' && (job.spec.completions ?? 1) > 1 && wasSuspendedSince(job, pod)) return false;
  return successesOf(job) > finished.length;
}

function wasSuspendedSince({ spec, status }: Job, { metadata }: Pod): boolean {
  const resumedAt = status?.conditions?.find(({ type }) => type === 'Suspended')?.lastTransitionTime;
  return spec.suspend === true || millis(resumedAt) > millis(metadata.creationTimestamp);
}

/** `completedIndexes` is a list such as `1,3-5`. */
function isCompleted({ status }: Job, index: number): boolean {
  const ranges = status?.completedIndexes?.match(/[\d-]+/g) ?? [];
  return ranges.some((range) => {
    const [from = 0, to = from] = range.split('-').map(Number);
    return from <= index && index <= to;
  });
}

function indexOf({ metadata }: Pod): number | undefined {
  const index = metadata.annotations?.[INDEX_ANNOTATION];
  return index === undefined ? undefined : Number(index);
}
