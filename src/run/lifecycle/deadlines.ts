import type { RunStatus } from '../../api/run-status.js';
import { millisecondsOf } from '../../api/values.js';
import { isLive, timestamp } from '../../kube/objects.js';
import { endedAt, isActive, millis, newestFirst } from '../diagnosis/containers.js';
import { isWorkDone } from '../diagnosis/success.js';
import { whyWaiting } from '../diagnosis/waiting.js';
import type { Situation } from '../situation.js';
import { reachesAt, type Clock } from './clock.js';
import type { Step } from './step.js';
import { beginStop } from './stop.js';

export function isHeld({ phase, reason }: Pick<RunStatus, 'phase' | 'reason'>): boolean {
  return phase === 'Suspended' || reason === 'Queued';
}

/** Whether the main container has started, since the run's creation or its last resume. */
export function hasStarted({ status }: Situation, clock: Clock): boolean {
  if (clock.runningSince !== undefined) return true;
  return !isHeld(status) && (status.phase === 'Running' || clock.runningUntil !== status.runningUntil);
}

/**
 * Since when the attempt has waited for its main container. The first counts from the run's creation or last resume.
 * A later one counts from when its pod is made or refused, since the Job's back-off before that is no trouble.
 */
function waitingSince({ run, status, job, pods, departed, cache, now }: Situation, clock: Clock): string | undefined {
  if (clock.runningSince !== undefined) return undefined;
  if (isHeld(status)) return timestamp(now);
  const stored = status.phase === undefined ? run.metadata.creationTimestamp : status.waitingSince;
  const over = [...pods.filter((pod) => !isLive(pod)), ...departed.pods];
  if (millis(stored) > Math.max(millis(clock.runningUntil), ...over.map(endedAt))) return stored;

  const next = newestFirst(pods).findLast((pod) => isActive(pod) && pod.status?.phase === 'Pending');
  if (next) return next.metadata.creationTimestamp;
  return !job || whyWaiting(job.metadata.uid, pods, cache.warningOf) ? timestamp(now) : undefined;
}

/** Stops a run that is past `timeout` or `startTimeout`, or says when it will be. */
export function withDeadlines(step: Step, situation: Situation, clock: Clock): Step {
  if (step.phase !== 'Pending' && step.phase !== 'Running') return step;
  if (situation.job && isWorkDone(situation.job, situation.pods)) return step;
  const {
    spec: { timeout, startTimeout },
    now,
  } = situation;
  const since = isHeld(step) ? undefined : waitingSince(situation, clock);
  const endAt = timeout === undefined ? Infinity : reachesAt(clock, millisecondsOf(timeout));
  const startBy =
    startTimeout === undefined || since === undefined ? Infinity : Date.parse(since) + millisecondsOf(startTimeout);

  if (endAt <= now)
    return beginStop(situation, { reason: 'TimedOut', message: `ran for longer than its timeout of ${timeout ?? ''}` });
  if (startBy <= now) {
    const message = `did not start within its startTimeout of ${startTimeout ?? ''}: ${step.message}`;
    return beginStop(situation, { reason: 'StartTimedOut', message });
  }
  // On Node 20 a spread that gains fields is slow.
  return Object.assign({}, step, {
    fields: Object.assign({}, step.fields, { waitingSince: since }),
    againAt: Math.min(step.againAt ?? Infinity, endAt, startBy),
  });
}
