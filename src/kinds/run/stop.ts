import { RECORD_FINALIZER } from '../../api/labels.js';
import { remove, type Action } from '../../kube/actions.js';
import { findTrue } from '../../kube/conditions.js';
import { isDeleting, isLive, type Pod } from '../../kube/objects.js';
import { jobs, pods as podResource } from '../../kube/resources.js';
import { newestFirst, podCondition } from '../../workload/diagnosis/containers.js';
import { exitAndLogOf } from '../../workload/diagnosis/failure.js';
import type { Failure } from '../../workload/diagnosis/messages.js';
import { explainError } from '../../workload/diagnosis/refusal.js';
import { mainNameOf } from '../../workload/pod.js';
import type { Attempt } from './attempt.js';
import { finishingOf, requiredFeatures, withExit, type ReconcileState, type Transition } from './state.js';

/** A deleted Job can still make a pod until its controller has seen the deletion. */
const JOB_SETTLES_MS = 2_000;
/** These come off by themselves. With any other finalizer, a deleted Job may stay for good. */
const EXPECTED_FINALIZERS = ['foregroundDeletion', RECORD_FINALIZER];
/** A pod that is this long past its grace period is on a node that does not answer. */
const OVERDUE_MS = 15_000;

/** Begins to stop a run. Nothing is deleted until `Stopping` is stored, so that a restart cannot change the reason. */
export function beginStop(state: ReconcileState, cause: Failure): Transition {
  const { run, attempt, cache, features } = state;
  const hasChildren =
    attempt.child.state !== 'absent' ||
    cache.ownedBy(jobs, run.metadata.uid).length > 0 ||
    features.some(({ plan }) => plan.pods?.length);
  const transition: Transition = {
    phase: hasChildren ? 'Stopping' : lastPhase(cause.reason),
    reason: cause.reason,
    message: cause.message,
    finishing: hasChildren ? 'DeletingJob' : undefined,
  };
  return withExit(transition, cause.culprit ? cause : { ...newestExit(attempt.pods), ...cause });
}

/** Carries a stored stop through. The run ends when nothing of it is left. */
export function finishStop(state: ReconcileState): Transition {
  const { status, attempt } = state;
  const { reason = 'Cancelled' } = status;
  const { reason: finishing = 'DeletingJob', message = '' } = finishingOf(status) ?? {};
  const transition = awaitPods(state, { phase: 'Stopping', reason, message, finishing }) ?? {
    phase: lastPhase(reason),
    reason,
    message,
  };
  // Once the program has exited, its log is read again for what it said after SIGTERM, if the pod is still there.
  const exit = status.exitCode === undefined ? newestExit([...attempt.pods, ...attempt.deleted.pods]) : {};
  return exit.exitCode === undefined ? transition : withExit(transition, exit);
}

/** Undefined when there is nothing more to wait for. */
function awaitPods(state: ReconcileState, stopping: Transition): Transition | undefined {
  const { attempt, now } = state;
  const { job, pods } = attempt;
  // A Job that is failing by itself stops its own pods, and is kept to be looked at.
  const isFailing = job !== undefined && !isDeleting(job) && stopping.finishing === 'JobFailed';
  if (isFailing && findTrue(job.status?.conditions, 'Failed')) return undefined;

  const required = requiredFeatures(state);
  const left = [...pods, ...required.flatMap(({ plan }) => plan.pods ?? [])];
  const actions = isFailing ? [] : deletions(attempt);
  const settlesAt = noMorePodsAt(state);
  const isBusy = actions.length > 0 || required.some(({ plan }) => plan.actions?.some(({ verb }) => verb === 'delete'));
  if (!isBusy && left.length === 0 && settlesAt <= now) return undefined;

  const error = state.error ?? required.find((each) => each.error)?.error;
  const obstacle = error ? explainError(error).message : left.map((pod) => whyStuck(pod, now)).find(Boolean);
  const againAt = Math.min(...[settlesAt, ...left.map(overdueAt)].filter((time) => time > now));
  return { ...stopping, obstacle, actions, againAt };
}

/** The time from which the Job can make no further pod. One with no pod is gone at once, but may still make one. */
function noMorePodsAt({ attempt: { job, deleted }, status, now }: ReconcileState): number {
  if (job && !isDeleting(job)) return Infinity;
  const deletedAt = (job ?? deleted.job)?.metadata.deletionTimestamp;
  if (deletedAt === undefined || (!job && status.startTime !== undefined)) return now;
  return Date.parse(deletedAt) + JOB_SETTLES_MS;
}

function deletions({ job, pods }: Attempt): Action[] {
  // The garbage collector leaves the pods of a Job alone while somebody else's finalizer keeps it.
  const isKept = job && isDeleting(job) && job.metadata.finalizers?.some((name) => !EXPECTED_FINALIZERS.includes(name));
  const uncollected = pods.filter(({ metadata }) => isKept === true || !metadata.ownerReferences?.length);
  return [...(job ? remove(jobs, job, 'Foreground') : []), ...uncollected.flatMap((pod) => remove(podResource, pod))];
}

function lastPhase(reason: string): 'Cancelled' | 'Failed' {
  return reason === 'Cancelled' ? 'Cancelled' : 'Failed';
}

function newestExit(pods: readonly Pod[]): Pick<Failure, 'culprit' | 'exitCode'> {
  const exits = newestFirst(pods).map((pod) => exitAndLogOf(pod, mainNameOf(pod)));
  return exits.find(({ culprit }) => culprit) ?? {};
}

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
