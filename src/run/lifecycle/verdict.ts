import { findTrue } from '../../kube/conditions.js';
import { isDeleting, isLive, type Job, type JobCondition } from '../../kube/objects.js';
import { viewFor } from '../advise.js';
import { whyFailed } from '../diagnosis/failure.js';
import type { Failure } from '../diagnosis/finding.js';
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

/** What the Job has decided, if anything. Only its conditions decide; pods explain. */
export function verdict(situation: Situation): Step | undefined {
  const { status, pods, departed } = situation;
  const job = situation.job ?? departed.job;
  const conditions = job ? conditionsOf(job) : [];
  const willConclude = situation.job !== undefined && !isDeleting(situation.job);

  const hasMetCriteria = findTrue([...conditions, ...(status.conditions ?? [])], 'SuccessCriteriaMet') !== undefined;
  if (findTrue(conditions, 'Complete') ?? (hasMetCriteria && !willConclude && !pods.some(isLive))) {
    const fields = { finishTime: job?.status?.completionTime, exitCode: 0, logTail: undefined };
    return { phase: 'Succeeded', reason: 'Completed', message: 'the run completed', fields };
  }
  if (hasMetCriteria) return { phase: 'Running', reason: 'Running', message: 'succeeded; waiting for its pods to end' };

  const failed = findTrue(conditions, 'Failed');
  if (!job || !(failed ?? findTrue(conditions, 'FailureTarget'))) return undefined;
  const { reason, message, ...trace } = explainFailure(job, situation);
  const fields = failed && { finishTime: failed.lastTransitionTime };
  return withTrace({ phase: failed ? 'Failed' : 'Stopping', reason, message, fields }, trace);
}

function explainFailure(job: Job, situation: Situation): Failure {
  const pods = [...situation.departed.pods, ...situation.pods];
  const features = situation.advice.map(({ feature }) => feature);
  return situation.advice.reduce(
    (failure, { feature, plan }) => {
      const view = viewFor(feature, features, { ...situation, pods, status: { ...situation.status, ...plan.status } });
      return feature.explainFailure?.(failure, view) ?? failure;
    },
    whyFailed(job, pods, pods[0] ? mainNameOf(pods[0]) : 'main'),
  );
}
