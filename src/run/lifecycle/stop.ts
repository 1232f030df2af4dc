import { JOB_FINALIZER } from '../../api/labels.js';
import { remove, type Action } from '../../kube/actions.js';
import { isDeleting, type Pod } from '../../kube/objects.js';
import { jobs, pods as podResource } from '../../kube/resources.js';
import { findTrue } from '../../kube/conditions.js';
import { newestFirst } from '../diagnosis/containers.js';
import type { Failure } from '../diagnosis/finding.js';
import { traceOf } from '../diagnosis/pod-failure.js';
import { mainNameOf } from '../draft.js';
import type { Situation } from '../situation.js';
import { withTrace, type Step } from './step.js';
import { overdueAt, whyStuck } from './stuck.js';
import { explainTrouble } from './trouble.js';

/** A deleted Job can still make a pod until its controller has seen the deletion. Another's finalizer can keep it for good. */
const JOB_SETTLES_MS = 2_000;
const COLLECTING = ['foregroundDeletion', JOB_FINALIZER];
/** Parts the cause of a stop from what it is waiting for, which is dropped at the end. */
const STILL = '; still stopping: ';

/** Begins to stop a run. Nothing is deleted until `Stopping` is stored, so that a restart cannot change the reason. */
export function beginStop(situation: Situation, cause: Failure): Step {
  const { run, job, status, cache, advice, pods } = situation;
  const hasChildren =
    (job ?? status.jobUid) !== undefined ||
    cache.ownedBy(jobs, run.metadata.uid).length > 0 ||
    advice.some(({ plan }) => plan.pods?.length);
  const step: Step = {
    phase: hasChildren ? 'Stopping' : lastPhase(cause.reason),
    reason: cause.reason,
    message: cause.message,
  };
  return withTrace(step, cause.culprit ? cause : { ...traceOfNewest(pods), ...cause });
}

/** Carries a stored stop through. The run ends when nothing of it is left. */
export function finishStop(situation: Situation): Step {
  const { status, pods, departed } = situation;
  const { reason = 'Cancelled' } = status;
  const [message = ''] = (status.message ?? '').split(STILL);
  const step = awaitPods(situation, { reason, message }) ?? { phase: lastPhase(reason), reason, message };
  // Once the program has exited, its log is read again for what it said after SIGTERM, if the pod is still there.
  const exit = status.exitCode === undefined ? traceOfNewest([...pods, ...departed.pods]) : {};
  return exit.exitCode === undefined ? step : withTrace(step, exit);
}

/** Undefined when there is nothing more to wait for. */
function awaitPods(situation: Situation, { reason, message }: Failure): Step | undefined {
  const { status, job, pods, advice, now } = situation;
  // A Job that is failing by itself stops its own pods, and is kept to be looked at.
  const isFailing = job !== undefined && !isDeleting(job) && findTrue(status.conditions, 'FailureTarget') !== undefined;
  if (isFailing && findTrue(job.status?.conditions, 'Failed')) return undefined;

  const required = advice.filter(({ feature }) => !feature.auxiliary);
  const left = [...pods, ...required.flatMap(({ plan }) => plan.pods ?? [])];
  const actions = isFailing ? [] : deletions(situation);
  const settlesAt = settlingOf(situation);
  const isBusy = actions.length > 0 || required.some(({ plan }) => plan.actions?.some(({ verb }) => verb === 'delete'));
  if (!isBusy && left.length === 0 && settlesAt <= now) return undefined;

  const trouble = situation.trouble ?? required.find((each) => each.trouble)?.trouble;
  const obstacle = trouble ? explainTrouble(trouble).message : left.map((pod) => whyStuck(pod, now)).find(Boolean);
  const againAt = Math.min(...[settlesAt, ...left.map(overdueAt)].filter((time) => time > now));
  return {
    phase: 'Stopping',
    reason,
    message: obstacle ? message + STILL + obstacle : message,
    actions,
    againAt,
  };
}

/** When the Job can make no further pod; `NaN` until it is deleted. One that had no pod is gone at once, and still can. */
function settlingOf({ job, departed, status, now }: Situation): number {
  const deletedAt = job ? (job.metadata.deletionTimestamp ?? '') : departed.job?.metadata.deletionTimestamp;
  if (deletedAt === undefined || (!job && status.startTime !== undefined)) return now;
  return Date.parse(deletedAt) + JOB_SETTLES_MS;
}

function deletions({ job, pods }: Situation): Action[] {
  // The garbage collector leaves the pods of a Job alone while somebody else's finalizer keeps it.
  const isKept = job && isDeleting(job) && job.metadata.finalizers?.some((name) => !COLLECTING.includes(name));
  const uncollected = pods.filter(({ metadata }) => isKept === true || !metadata.ownerReferences?.length);
  return [...(job ? remove(jobs, job, 'Foreground') : []), ...uncollected.flatMap((pod) => remove(podResource, pod))];
}

function lastPhase(reason: string): 'Cancelled' | 'Failed' {
  return reason === 'Cancelled' ? 'Cancelled' : 'Failed';
}

function traceOfNewest(pods: readonly Pod[]): Pick<Failure, 'culprit' | 'exitCode'> {
  const traces = newestFirst(pods).map((pod) => traceOf(pod, mainNameOf(pod)));
  return traces.find(({ culprit }) => culprit) ?? {};
}
