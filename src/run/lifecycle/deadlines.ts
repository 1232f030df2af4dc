import type { RunStatus } from '../../api/run-status.js';
import { millisecondsOf } from '../../api/values.js';
import { timestamp } from '../../kube/objects.js';
import type { Situation } from '../situation.js';
import { reachesAt, type Clock } from './clock.js';
import type { Step } from './step.js';
import { beginStop } from './stop.js';

export function isHeld({ phase, reason }: Pick<RunStatus, 'phase' | 'reason'>): boolean {
  return phase === 'Suspended' || reason === 'Queued';
}

/** Since when the run has waited for its main container: from its creation or its last resume, until that starts. */
export function waitingSince({ run, status, now }: Situation, clock: Clock): string | undefined {
  if (isHeld(status)) return clock.runningSince === undefined ? timestamp(now) : undefined;
  if (clock.runningSince !== undefined || clock.runningUntil !== status.runningUntil) return undefined;
  return status.phase === undefined ? run.metadata.creationTimestamp : status.waitingSince;
}

/** Stops a run that is past `timeout` or `startTimeout`, or says when it will be. */
export function withDeadlines(step: Step, situation: Situation, clock: Clock): Step {
  if (step.phase !== 'Pending' && step.phase !== 'Running') return step;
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
