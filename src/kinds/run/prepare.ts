import { projectRuns } from '../../api/kinds.js';
import { createOnce } from '../../controller/create-once.js';
import type { Action } from '../../kube/actions.js';
import { isDeleting, sameJson, timestamp } from '../../kube/objects.js';
import { jobs } from '../../kube/resources.js';
import { mayRun, millis } from '../../workload/diagnosis/containers.js';
import type { WaitReason } from '../../workload/diagnosis/messages.js';
import { nextOverdueAt, whyNodeLost } from '../../workload/diagnosis/node-loss.js';
import { explainError } from '../../workload/diagnosis/refusal.js';
import { endCondition } from '../../workload/diagnosis/success.js';
import { hasFailed } from './attempt.js';
import type { FeatureStatus, Plan } from './feature.js';
import { retrying, SUSPENDED } from './progress.js';
import { wasEdited, whyNoTemplate } from './spec.js';
import { featurePodsOf, pending, requiredFeatures, type ReconcileState, type Transition } from './state.js';
import { beginStop, deletions, noMorePodsAt } from './stop.js';
import type { RunningTime } from './timing.js';

/** Leads a run to the point of creating its Job. */
export function prepare(state: ReconcileState): Transition {
  const { run, spec, status, unresolved } = state;
  const starting = (message: string, actions?: Action[]): Transition =>
    pending({ reason: 'Starting', message }, actions);
  const blockedBy = ({ reason, message, fatal }: WaitReason): Transition =>
    fatal ? beginStop(state, { reason, message }) : pending({ reason, message });
  const required = requiredFeatures(state);
  const errors = [state.error, ...required.map(({ error }) => error)].filter((error) => error !== undefined);
  const waits = [...errors.map(explainError), ...required.flatMap(({ plan }) => plan.waitingFor ?? [])];
  const wait = waits.find(({ fatal }) => fatal) ?? waits[0];

  if (wait?.fatal) return blockedBy(wait);
  if (unresolved?.merged)
    return {
      ...(spec.suspend ? SUSPENDED : starting('applying the template')),
      fields: { resolvedSpec: unresolved.merged },
    };
  if (spec.suspend) return SUSPENDED;
  if (wait) return blockedBy(wait);
  if (unresolved) return pending(whyNoTemplate(run.spec));
  if (!required.every(({ plan }) => isApplied(plan, status))) return starting('getting ready to start');
  try {
    return starting('creating the Job', [
      createOnce(jobs, state.desiredJob().job, { resource: projectRuns, object: run }),
    ]);
  } catch (error) {
    return blockedBy(explainError({ error }));
  }
}

/** Whether a plan's actions are done and its status is stored. The feature's part of the Job depends on both. */
function isApplied(plan: Plan, status: FeatureStatus): boolean {
  const entries = Object.entries(plan.status ?? {}) as [keyof FeatureStatus, unknown][];
  return !plan.actions?.length && entries.every(([key, value]) => sameJson(value, status[key]));
}

/** Leads a run whose attempt is over to its next Job: it stops the last one, waits for its pods, and backs off. */
export function prepareAgain(state: ReconcileState, time: RunningTime): Transition {
  const { run, spec, status, now } = state;
  const waiting = (wait?: WaitReason): Transition => retrying(state, time, wait);
  const stopping = stopLastAttempt(state, time);
  if (stopping) return stopping;

  // As in one Job, its deadline starts again at a resume.
  const recovery = status.recovery && { ...status.recovery, activeDeadlineSeconds: undefined };
  if (spec.suspend) return { ...SUSPENDED, fields: { recovery } };
  const restartAt = millis(status.recovery?.restartTime);
  if (restartAt > now) return { ...waiting(backingOff(restartAt)), againAt: restartAt };
  if (wasEdited(run, status)) {
    return waiting({
      reason: 'ConfigError',
      message: 'the spec was edited, and every attempt must run the same: undo the edit',
    });
  }
  const next = prepare(state);
  if (next.phase !== 'Pending') return next;
  const fields =
    next.reason === 'QuotaExceeded' && status.recovery ? { recovery: { ...status.recovery, isOverQuota: true } } : {};
  return { ...waiting(next.actions ? undefined : next), actions: next.actions, fields };
}

/** Undefined once no pod of it runs, or ever will. */
function stopLastAttempt(state: ReconcileState, time: RunningTime): Transition | undefined {
  const { attempt, cache, error, now } = state;
  const { job } = attempt;
  const live = [...attempt.pods, ...featurePodsOf(state)].filter(mayRun);
  // A Job that has failed stops its own pods, and is kept to be looked at.
  const actions = job && hasFailed(job) && !isDeleting(job) ? [] : deletions(attempt);
  const settlesAt = job && (hasFailed(job) || endCondition(job)) ? now : noMorePodsAt(state);
  if (live.length === 0 && actions.length === 0 && settlesAt <= now) return undefined;

  const message = error ? explainError(error).message : "the last attempt's pods are stopping";
  const wait = whyNodeLost(live, cache.warningOf, now) ?? { reason: 'Retrying', message };
  const againAt = Math.min(nextOverdueAt(live, now), settlesAt > now ? settlesAt : Infinity);
  return { ...retrying(state, time, wait), actions, againAt };
}

export function backingOff(until: number): WaitReason {
  return { reason: 'Retrying', message: `backing off until ${timestamp(until)}` };
}
