import { isDeleting, isLive, type Job, type Pod } from '../../kube/objects.js';
import { viewFor } from '../advise.js';
import { newestFirst, podCondition } from '../diagnosis/containers.js';
import { keepDetail, type Failure, type Finding } from '../diagnosis/finding.js';
import { whyPodFellShort } from '../diagnosis/pod-failure.js';
import { lingeringSidecar } from '../diagnosis/sidecar.js';
import { awaitsCount } from '../diagnosis/success.js';
import { whyWaiting } from '../diagnosis/waiting.js';
import { mainNameOf } from '../draft.js';
import type { Situation } from '../situation.js';
import type { Clock } from './clock.js';
import { hasStarted } from './deadlines.js';
import { failuresOf } from './record.js';
import { pending, withTrace, type Step } from './step.js';
import { beginStop } from './stop.js';

/** The `backoffLimit` of a Job that has a limit for each index. */
const NO_LIMIT = 2 ** 31 - 1;

/** How a Job stands that is free to run and has no verdict. */
export function progress(situation: Situation, job: Job, clock: Clock): Step {
  const { status, pods } = situation;
  const wait = explainWait(situation, job);
  if (wait?.fatal) return beginStop(situation, { reason: wait.reason, message: wait.message });

  const sidecar = pods.map((pod) => lingeringSidecar(pod, mainNameOf(pod))).find(Boolean);
  if (sidecar) return { phase: 'Running', reason: sidecar.reason, message: sidecar.message };

  if (wait?.reason === 'Queued' && clock.runningSince === undefined) return pending(wait);

  const isUnderWay = hasStarted(situation, clock);
  const failure = lastFailure(situation, job);
  if (!failure) {
    if (!isUnderWay) return pending(wait ?? { reason: 'Starting', message: 'waiting for the pod to start' });
    const isBetween = clock.runningSince === undefined && wait !== undefined;
    const message = wait
      ? `${isBetween ? 'the pod is being replaced' : 'running, but not on every pod'}: ${wait.message}`
      : 'running';
    return { phase: 'Running', reason: isBetween ? 'Retrying' : 'Running', message };
  }

  const step = afterFailure(failure, wait, situation, job, isUnderWay);
  // The log is read when a failure is first told, since its pod may be gone by the time the Job ends.
  return step.message === status.message ? step : withTrace(step, failure);
}

function afterFailure(
  failure: Failure,
  wait: Finding | undefined,
  { pods }: Situation,
  job: Job,
  isUnderWay: boolean,
): Step {
  const { backoffLimit = 0, parallelism = 1 } = job.spec;
  const failed = Math.max(1, failuresOf(job, pods));
  // A `podFailurePolicy` can have a failure ignored, and its pod replaced beyond the limit.
  const isOther = (pod: Pod): boolean => isLive(pod) && !isDeleting(pod) && pod.metadata.name !== failure.culprit?.pod;
  const isReplaced = parallelism === 1 && (wait !== undefined || pods.some(isOther));
  const willRetry = failed <= backoffLimit || isReplaced;
  const isCounted = failed <= backoffLimit && backoffLimit < NO_LIMIT;
  const which = isCounted ? `attempt ${failed} of ${backoffLimit + 1}` : 'an earlier pod';
  const then = wait ? `; the next waits: ${wait.message}` : '';
  const message = willRetry ? `${which} failed: ${failure.message}${then}` : failure.message;
  if (!isUnderWay) return pending({ reason: wait?.reason ?? 'Starting', message });
  return { phase: 'Running', reason: willRetry ? 'Retrying' : 'Running', message };
}

function explainWait(situation: Situation, job: Job): Finding | undefined {
  const { status, pods, cache, advice } = situation;
  const features = advice.map(({ feature }) => feature);
  const finding = features.reduce(
    (found, feature) => feature.explainWait?.(found, viewFor(feature, features, situation)) ?? found,
    whyWaiting(job.metadata.uid, pods, cache.warningOf),
  );
  return finding && keepDetail(finding, status);
}

function lastFailure({ pods, departed }: Situation, job: Job): Failure | undefined {
  // A pod that a suspension deleted may have exited with an error. Only the Job's count tells that from a failure.
  const counted = (job.status?.failed ?? 0) + (job.status?.uncountedTerminatedPods?.failed?.length ?? 0);
  const lostOne = counted > pods.filter((pod) => !isDeleting(pod) && pod.status?.phase === 'Failed').length;
  const isSuspect = (pod: Pod): boolean =>
    lostOne || !isDeleting(pod) || awaitsCount(pod) || podCondition(pod, 'DisruptionTarget') !== undefined;
  for (const pod of newestFirst([...pods, ...departed.pods].filter(isSuspect))) {
    const failure = whyPodFellShort(pod, mainNameOf(pod));
    if (failure) return failure;
  }
  return undefined;
}
