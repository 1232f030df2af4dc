import type { Job, Pod } from '../../kube/objects.js';
import { containersOf, millis, newestFirst } from './containers.js';
import type { Failure } from './finding.js';
import { traceOf, whyPodFailed } from './pod-failure.js';
import { oneLine } from './text.js';

/** Why a Job that has the condition `Failed` or `FailureTarget` failed. */
export function whyFailed(job: Job, pods: readonly Pod[], mainContainer: string): Failure {
  const verdict = job.status?.conditions?.find(
    ({ type, status }) => (type === 'Failed' || type === 'FailureTarget') && status === 'True',
  );
  const suspects = newestFirst(pods.filter((pod) => pod.status?.phase !== 'Succeeded'));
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
    return { reason, message: 'the pod was deleted before it finished', ...traceOf(deleted, mainContainer) };
  }
  const message = oneLine(verdict?.message ?? '') || 'the Job failed';
  return { reason, message: newest ? message : `${message}; no pod is left to say why` };
}

/** Of attempts in a row, the last counts. Of pods that ran side by side, the first to fail brought down the rest. */
function rootCause(fromNewest: Pod[], mainContainer: string): Failure | undefined {
  const failed = fromNewest.flatMap((pod) => {
    const failure = whyPodFailed(pod, mainContainer);
    return failure ? [{ pod, failure, endedAt: endedAt(pod) }] : [];
  });
  const [last] = failed;
  if (!last) return undefined;
  // Times are in whole seconds. In a tie, a plain exit is more likely the effect than the cause.
  const isPlain = ({ reason }: Failure): number => Number(reason === 'NonZeroExit');
  const [first] = failed
    .filter((other) => createdAt(other.pod) === createdAt(last.pod) || other.endedAt > createdAt(last.pod))
    .sort((a, b) => a.endedAt - b.endedAt || isPlain(a.failure) - isPlain(b.failure));
  return first?.failure;
}

function createdAt(pod: Pod): number {
  return millis(pod.metadata.creationTimestamp);
}

function endedAt(pod: Pod): number {
  const exits = containersOf(pod).map(({ status }) => status.state?.terminated ?? status.lastState?.terminated);
  return Math.max(createdAt(pod), ...exits.map((exit) => millis(exit?.finishedAt)));
}
