import { hasEnded } from '../../api/kinds.js';
import type { RunStatus } from '../../api/run-status.js';
import { isLive, timestamp, type Job, type Pod } from '../../kube/objects.js';
import { millis, newestFirst } from '../diagnosis/containers.js';
import { mainStatusOf } from '../draft.js';
import type { Situation } from '../situation.js';
import { specDigest } from '../spec.js';
import { readClock } from './clock.js';

/** The facts that status keeps, so that they outlive the Job and its pods. */
export function record({ run, status, job, pods, departed, now }: Situation, endAt?: number): RunStatus {
  // The Job's success can reach us before its pod does.
  if (hasEnded(status.phase) && (status.startTime !== undefined || pods.length === 0)) return {};
  const known = [...pods, ...departed.pods.map(asStopped)];
  const facts: RunStatus = readClock(
    status,
    known,
    Math.min(now, ...signsOfAnEnd(status, job ?? departed.job, pods)),
    hasEnded(status.phase) ? Date.parse(status.finishTime ?? timestamp(now)) : endAt,
  );
  facts.image = imageOf(known) ?? status.image;
  facts.attempts = Math.max(status.attempts ?? 0, job ? attemptsOf(job, pods) : 0) || undefined;
  if (job) {
    facts.jobName = job.metadata.name;
    facts.jobUid = job.metadata.uid;
    facts.specDigest = status.specDigest ?? specDigest(run.spec);
  }
  return facts;
}

/** Times by which the pod that was last seen running must have stopped: a verdict, a suspension, or a new pod. */
function signsOfAnEnd({ runningSince }: RunStatus, job: Job | undefined, pods: readonly Pod[]): number[] {
  if (runningSince === undefined) return [];
  const conditions = job?.status?.conditions ?? [];
  return [...conditions.map((each) => each.lastTransitionTime), ...pods.map((pod) => pod.metadata.creationTimestamp)]
    .map(millis)
    .filter((time) => time > millis(runningSince));
}

/** A pod that is gone runs no more, whatever it said last. */
function asStopped(pod: Pod): Pod {
  return isLive(pod) ? { ...pod, status: { ...pod.status, phase: 'Failed' } } : pod;
}

function imageOf(pods: readonly Pod[]): string | undefined {
  const main = newestFirst(pods)
    .map(mainStatusOf)
    .find((status) => status?.imageID);
  // An image that was never in a registry has only a local ID.
  return main?.imageID.includes('@') ? main.imageID.replace(/^[a-z-]+:\/\//, '') : main?.image;
}

/** How many failures count against the Job's `backoffLimit`. The Job's own count lags behind its pods. */
export function failuresOf(job: Job, pods: readonly Pod[]): number {
  const failedPods = pods.filter((pod) => pod.status?.phase === 'Failed' && !pod.metadata.deletionTimestamp).length;
  const restarts = pods.reduce((sum, pod) => sum + (mainStatusOf(pod)?.restartCount ?? 0), 0);
  return Math.max(job.status?.failed ?? 0, failedPods) + restarts;
}

function attemptsOf(job: Job, pods: readonly Pod[]): number {
  const isTrying = pods.some((pod) => pod.status?.phase !== 'Failed' && !pod.metadata.deletionTimestamp);
  const current = isTrying || (job.status?.succeeded ?? 0) > 0 ? 1 : 0;
  return Math.min(failuresOf(job, pods) + current, (job.spec.backoffLimit ?? Infinity) + 1);
}
