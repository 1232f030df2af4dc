import { update, type Action } from '../../kube/actions.js';
import { isLive, type Job } from '../../kube/objects.js';
import { jobs } from '../../kube/resources.js';
import { kueueQueue } from '../job/kueue.js';
import type { Situation } from '../situation.js';
import { pending, unchanged, type Step } from './step.js';
import { overdueAt, whyStuck } from './stuck.js';

/** Marks a Job that we suspended. We never resume one that somebody else did. */
const SUSPENDED_BY_US = 'projectrun.dev/suspended';

export const SUSPENDED: Step = { phase: 'Suspended', reason: 'Suspended', message: 'held until spec.suspend is false' };

/** Keeps the Job's `suspend` in step with the run's. Undefined when the Job is free to run. */
export function suspension({ spec, status, pods, now }: Situation, job: Job): Step | undefined {
  const queue = kueueQueue(job.metadata);
  if (queue !== undefined) {
    return job.spec.suspend
      ? pending({ reason: 'Queued', message: `waiting for Kueue to admit the Job from queue "${queue}"` })
      : undefined;
  }
  if (!job.spec.suspend) return spec.suspend ? { ...unchanged(status), actions: [setSuspended(job, true)] } : undefined;
  const live = pods.filter(isLive);
  if (status.phase !== 'Suspended' && live.length > 0) {
    const obstacle = live.map((pod) => whyStuck(pod, now)).find(Boolean) ?? 'waiting for its pods to stop';
    const againAt = Math.min(...live.map(overdueAt).filter((time) => time > now));
    return { ...unchanged(status), message: `suspending: ${obstacle}`, againAt };
  }
  // Even a suspension that is taken back at once is stored first: `startTimeout` counts from its end.
  if (!spec.suspend && job.metadata.annotations?.[SUSPENDED_BY_US]) {
    return status.phase === 'Suspended' ? { ...SUSPENDED, actions: [setSuspended(job, false)] } : SUSPENDED;
  }
  return spec.suspend
    ? SUSPENDED
    : { ...SUSPENDED, message: `something else suspended Job "${job.metadata.name}", and must resume it` };
}

export function suspensionWarnings({ spec, job, stage }: Situation): string[] {
  const isIgnored = spec.suspend && stage === 'active' && job && kueueQueue(job.metadata) !== undefined;
  return isIgnored ? ['spec.suspend is not applied, since Kueue manages the Job; deactivate its Workload instead'] : [];
}

function setSuspended(job: Job, suspend: boolean): Action {
  return update(jobs, job, {
    metadata: { annotations: { [SUSPENDED_BY_US]: suspend ? 'true' : null } },
    spec: { suspend },
  });
}
