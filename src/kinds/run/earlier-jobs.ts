import { hasEnded } from '../../api/kinds.js';
import { RECORD_FINALIZER, ROLE_LABEL } from '../../api/labels.js';
import { remove, removeFinalizer, type Action } from '../../kube/actions.js';
import type { Job, Pod } from '../../kube/objects.js';
import { jobs, pods } from '../../kube/resources.js';
import { hasMainStarted } from '../../workload/diagnosis/containers.js';
import { hasFailed, restartOf } from './attempt.js';
import type { RunState } from './feature.js';
import { finishingOf, type ReconcileState } from './state.js';

/** How many failed Jobs stay beside the current one, for the logs of their pods. */
const JOBS_KEPT = 2;

/** The run's main Jobs before the current one. A later one is never among them: status may be older than the cache. */
export function earlierJobsOf({ run, status, attempt, cache }: Omit<RunState, 'draft'>): Job[] {
  if (!status.recovery) return [];
  const current = hasEnded(status.phase) ? Infinity : status.recovery.restarts - Number(attempt.isOver ?? false);
  return cache
    .ownedBy(jobs, run.metadata.uid)
    .filter(({ metadata }) => metadata.labels?.[ROLE_LABEL] === 'main' && metadata.name !== attempt.jobName)
    .filter((job) => job.metadata.namespace === run.metadata.namespace && restartOf(job) < current);
}

/** The pods that are left of all attempts, where the program has started. */
export function startedPodsOf(state: RunState): Pod[] {
  const { run, attempt, cache } = state;
  const earlier = earlierJobsOf(state).flatMap(({ metadata }) => cache.ownedBy(pods, metadata.uid));
  return [...earlier, ...attempt.pods].filter(
    (pod) => pod.metadata.namespace === run.metadata.namespace && hasMainStarted(pod),
  );
}

/** One that has not failed was made late, by a former leader, and goes at once. All go when the run is stopped. */
export function earlierJobActions(state: ReconcileState): Action[] {
  const { status, stage, attempt } = state;
  // They count towards a quota on Jobs, and must not keep the next one from being made.
  const needsRoom = attempt.isOver === true && status.recovery?.isOverQuota === true;
  const keepsNone = needsRoom || stage === 'expired' || finishingOf(status)?.reason === 'DeletingJob';
  const isKept = (job: Job): boolean =>
    !keepsNone && hasFailed(job) && restartOf(job) >= (status.recovery?.restarts ?? 0) - JOBS_KEPT;
  return [...earlierJobsOf(state), ...(needsRoom && attempt.job ? [attempt.job] : [])].flatMap((job) => [
    // In the foreground, so that the Job shows for as long as its pods are there.
    ...(isKept(job) ? [] : remove(jobs, job, 'Foreground')),
    ...removeFinalizer(jobs, job, RECORD_FINALIZER),
  ]);
}
