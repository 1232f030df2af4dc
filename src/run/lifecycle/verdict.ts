import { findTrue } from '../../kube/conditions.js';
import { isDeleting, isLive, type Job, type JobCondition } from '../../kube/objects.js';
import { viewFor } from '../advise.js';
import { withMemoryKills } from '../diagnosis/exit.js';
import { whyFailed } from '../diagnosis/failure.js';
import type { Failure } from '../diagnosis/finding.js';
import { traceOf } from '../diagnosis/pod-failure.js';
import { falseSuccess } from '../diagnosis/success.js';
import { mainNameOf } from '../draft.js';
import type { Situation } from '../situation.js';
import { withTrace, type Step } from './step.js';

/** The Job's conditions that count. Deleting a Job kills its pods, so a failure after that is no verdict. */
export function conditionsOf(job: Job): JobCondition[] {
  const { conditions = [] } = job.status ?? {};
  const deletedAt = job.metadata.deletionTimestamp;
  if (deletedAt === undefined) return conditions;
  const failure = findTrue(conditions, 'FailureTarget') ?? findTrue(conditions, 'Failed');
  const cameFirst = (failure?.lastTransitionTime ?? deletedAt) < deletedAt;
  return cameFirst ? conditions : conditions.filter(({ type }) => type !== 'Failed' && type !== 'FailureTarget');
}

/** Why the Job can no longer succeed in truth, though it would say so. A Job that has failed needs no correcting. */
export function whyInterrupted(situation: Situation): Failure | undefined {
  const job = situation.job ?? situation.departed.job;
  const found = job && !hasFailed(job) && falseSuccess(job, situation.pods);
  if (!found) return undefined;
  const { reason, message, pod } = found;
  const retry = job.spec.backoffLimit === 0 ? '' : '; it exited with code 0, which a Job does not retry';
  return explained({ reason, message: message + retry, ...traceOf(pod, mainNameOf(pod)) }, situation);
}

function hasFailed(job: Job): boolean {
  return conditionsOf(job).some(
    ({ type, status }) => status === 'True' && (type === 'Failed' || type === 'FailureTarget'),
  );
}

/** What the Job has decided, if anything. */
export function verdict(situation: Situation): Step | undefined {
  const { status, pods, departed } = situation;
  const job = situation.job ?? departed.job;
  const conditions = job ? conditionsOf(job) : [];
  const willConclude = situation.job !== undefined && !isDeleting(situation.job);

  const hasMetCriteria = findTrue([...conditions, ...(status.conditions ?? [])], 'SuccessCriteriaMet') !== undefined;
  if (findTrue(conditions, 'Complete') ?? (hasMetCriteria && !willConclude && !pods.some(isLive))) {
    const fields = { finishTime: job?.status?.completionTime, exitCode: 0, logTail: undefined };
    return { phase: 'Succeeded', reason: 'Completed', message: withMemoryKills('the run completed', pods), fields };
  }
  if (hasMetCriteria) return { phase: 'Running', reason: 'Running', message: 'succeeded; waiting for its pods to end' };

  if (!job || !hasFailed(job)) return undefined;
  const failed = findTrue(conditions, 'Failed');
  const known = [...departed.pods, ...pods];
  const failure = whyFailed(job, known, known[0] ? mainNameOf(known[0]) : 'main');
  const { reason, message, ...trace } = explained(failure, situation);
  const fields = failed && { finishTime: failed.lastTransitionTime };
  return withTrace({ phase: failed ? 'Failed' : 'Stopping', reason, message, fields }, trace);
}

function explained(cause: Failure, situation: Situation): Failure {
  const pods = [...situation.departed.pods, ...situation.pods];
  const features = situation.advice.map(({ feature }) => feature);
  return situation.advice.reduce((failure, { feature, plan }) => {
    const view = viewFor(feature, features, { ...situation, pods, status: { ...situation.status, ...plan.status } });
    return feature.explainFailure?.(failure, view) ?? failure;
  }, cause);
}
