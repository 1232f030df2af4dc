import { attemptNumberOf } from '../../api/kinds.js';
import { HISTORY_LENGTH, type EndedAttempt } from '../../api/recovery.js';
import type { RunStatus } from '../../api/run-status.js';
import type { Pod } from '../../kube/objects.js';
import { newestFirst } from '../../workload/diagnosis/containers.js';
import { printable, type Failure } from '../../workload/diagnosis/messages.js';
import { mainContainerOf } from '../../workload/pod.js';
import { attemptStartOf, knownPodsOf, type Attempt } from './attempt.js';

/** An entry shares the run's status with 19 others. */
const LONGEST_MESSAGE = 1024;

/** The history with the current attempt as its last entry. `status` has the attempt's latest facts. */
export function withAttemptEnded(
  status: RunStatus,
  attempt: Attempt,
  { reason, message, exitCode, culprit }: Failure,
  finishTime: string | undefined,
): EndedAttempt[] | undefined {
  const { history = [], attempts = 0, jobName } = status;
  if (jobName === undefined || attempts < attemptNumberOf(status)) return status.history;
  // An attempt that is being stopped gets its entry while its pods are there to tell, and its last facts later.
  const known = history.find((entry) => entry.jobName === jobName);
  const pod = decisivePod(attempt, culprit);
  const entry: EndedAttempt = {
    attempt: attempts,
    jobName,
    startTime: attemptStartOf(status),
    finishTime,
    reason,
    message: printable(message.slice(0, LONGEST_MESSAGE)),
    exitCode,
    node: known?.node ?? pod?.spec.nodeName,
    memory: known?.memory ?? memoryLimitOf(pod),
  };
  return [...history.filter((each) => each !== known), entry].slice(-HISTORY_LENGTH);
}

export function decisivePod(attempt: Attempt, culprit: Failure['culprit']): Pod | undefined {
  const pods = newestFirst(knownPodsOf(attempt));
  return pods.find(({ metadata }) => metadata.name === culprit?.pod) ?? pods[0];
}

export function memoryLimitOf(pod: Pod | undefined): string | undefined {
  return pod && mainContainerOf(pod)?.resources?.limits?.memory;
}
