import { hasEnded } from '../api/kinds.js';
import type { RunSpec } from '../api/run-spec.js';
import type { RunStatus } from '../api/run-status.js';
import { millisecondsOf } from '../api/values.js';
import type { Stage } from './feature.js';

export function stageOf(spec: RunSpec, status: RunStatus, hasJob: boolean, now: number): Stage {
  if (hasEnded(status.phase)) return now >= expiryOf(spec, status) ? 'expired' : 'ended';
  if (status.phase === 'Stopping') return 'stopping';
  if (hasJob || status.jobUid) return status.phase === 'Suspended' ? 'suspended' : 'active';
  return spec.suspend ? 'suspended' : 'preparing';
}

/** When a run's children go. */
export function expiryOf({ ttlAfterFinished, jobTemplate }: RunSpec, { finishTime }: RunStatus): number {
  if (finishTime === undefined) return Infinity;
  if (ttlAfterFinished !== undefined) return Date.parse(finishTime) + millisecondsOf(ttlAfterFinished);
  const seconds = (jobTemplate?.spec as { ttlSecondsAfterFinished?: unknown } | null | undefined)
    ?.ttlSecondsAfterFinished;
  return typeof seconds === 'number' ? Date.parse(finishTime) + seconds * 1000 : Infinity;
}
