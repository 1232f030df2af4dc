import type { Job, Pod } from '../../kube/objects.js';
import { endedAt, millis, newestFirst } from './containers.js';
import type { Failure } from './finding.js';
import { interruptionOf } from './interruption.js';
import { traceOf, whyPodFellShort } from './pod-failure.js';
import { finishedByItself } from './success.js';
import { oneLine } from './text.js';

/** Why a Job that has the condition `Failed` or `FailureTarget` failed. */
export function whyFailed(job: Job, pods: readonly Pod[], mainContainer: string): Failure {
  const verdict = job.status?.conditions?.find(
    ({ type, status }) => (type === 'Failed' || type === 'FailureTarget') && status === 'True',
  );
  const suspects = newestFirst(pods.filter((pod) => !finishedByItself(pod)));
  const [newest] = suspects;

  if (verdict?.reason === 'DeadlineExceeded') {
    const seconds = job.spec.activeDeadlineSeconds;
    const message = `the Job ran for longer than its activeDeadlineSeconds${seconds ? ` of ${seconds}` : ''}`;
    return { reason: 'TimedOut', message, ...(newest && traceOf(newest, mainContainer)) };
  }
  const failure = rootCause(suspects, mainContainer);
  if (failure) return failure;

  const reason = oneLine(verdict?.reason ?? '') || 'Failed';
  const deleted = suspects.find((pod) => pod.metadata.deletionTimestamp);
  if (deleted && reason === 'BackoffLimitExceeded') {
    return {
      reason: 'PodDeleted',
      message: 'the pod was deleted before it finished',
      ...traceOf(deleted, mainContainer),
    };
  }
  const message = oneLine(verdict?.message ?? '') || 'the Job failed';
  return { reason, message: newest ? message : `${message}; no pod is left to say why` };
}

/** Of attempts in a row, the last counts. Of pods that ran side by side, the first to fail brought down the rest. */
function rootCause(fromNewest: Pod[], mainContainer: string): Failure | undefined {
  const failed = fromNewest.flatMap((pod) => {
    const failure = whyPodFellShort(pod, mainContainer);
    const interruption = interruptionOf(pod, mainContainer);
    const failedAt = Math.min(
      endedAt(pod),
      failure?.reason === interruption?.reason ? (interruption?.at ?? 0) : Infinity,
    );
    return failure ? [{ pod, failure, failedAt }] : [];
  });
  const [last] = failed;
  if (!last) return undefined;
  // Times are in whole seconds. In a tie, a plain exit is more likely the effect than the cause.
  const isPlain = ({ reason }: Failure): number => Number(reason === 'NonZeroExit');
  const [first] = failed
    .filter((other) => createdAt(other.pod) === createdAt(last.pod) || endedAt(other.pod) > createdAt(last.pod))
    .sort((a, b) => a.failedAt - b.failedAt || isPlain(a.failure) - isPlain(b.failure));
  return first?.failure;
}

function createdAt(pod: Pod): number {
  return millis(pod.metadata.creationTimestamp);
}
