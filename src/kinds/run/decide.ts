import { hasEnded, projectRuns } from '../../api/kinds.js';
import type { RunStatus } from '../../api/run-status.js';
import { createOnce, releaseChild } from '../../controller/create-once.js';
import { remove, type Action } from '../../kube/actions.js';
import { hasFinalizer, isDeleting, sameJson } from '../../kube/objects.js';
import { jobs } from '../../kube/resources.js';
import { withMemoryKills } from '../../workload/diagnosis/failure.js';
import type { Failure, WaitReason } from '../../workload/diagnosis/messages.js';
import { explainError } from '../../workload/diagnosis/refusal.js';
import { endingOf, type Ending } from './attempt.js';
import type { Feature, FeatureStatus, Plan } from './feature.js';
import { podFinalizerActions } from './pod-finalizer.js';
import { progress, SUSPENDED } from './progress.js';
import {
  expiryOf,
  finishingOf,
  pending,
  requiredFeatures,
  stateFor,
  unchanged,
  withExit,
  type ReconcileState,
  type Transition,
} from './state.js';
import { factsOf, statusAfter } from './status.js';
import { beginStop, finishStop } from './stop.js';
import { withDeadlines, type RunningTime } from './timing.js';

/** Writes that are done in order, and stop at the first that fails. */
export interface ActionGroup {
  /** Absent for the run's own. */
  feature?: Feature;
  actions: Action[];
}

export interface Decision {
  status: RunStatus;
  /** They follow from the stored status, never from `status`, whose write may fail. */
  groups: ActionGroup[];
  /** Whose log tail belongs in `status`. */
  culprit?: Failure['culprit'];
  /** `Infinity` for a run at rest. */
  againAt: number;
}

/** The next status, the actions, and when to look again. Pure. */
export function decide(state: ReconcileState): Decision {
  const facts = factsOf(state);
  const transition = nextTransition(state, facts);
  const wakeTimes = state.features.flatMap(({ plan }) => plan.wakeAt ?? []).filter((time) => time > state.now);
  return {
    status: statusAfter(transition, facts, state),
    groups: actionsFor(transition, state),
    culprit: transition.culprit,
    againAt: Math.min(transition.againAt ?? Infinity, ...wakeTimes),
  };
}

/** The lifecycle, in order of precedence: a stored ending, the attempt's ending, a reason to stop, progress. */
function nextTransition(state: ReconcileState, time: RunningTime): Transition {
  const { status, attempt } = state;
  if (hasEnded(status.phase)) return afterEnd(state);
  if (status.phase === 'Stopping') return finishStop(state);

  const ending = endingOf(attempt, finishingOf(status)?.reason === 'JobSucceeded');
  if (ending) return afterAttempt(ending, state);
  const cause = whyCancelled(state) ?? whyFeatureFailed(state);
  if (cause) return beginStop(state, cause);
  return withDeadlines(attempt.job ? progress(state, attempt.job, time) : prepare(state), state, time);
}

/** What follows an attempt. Its own result wins over a cancel; an interruption and a lost Job do not. */
function afterAttempt(ending: Ending, state: ReconcileState): Transition {
  switch (ending.result) {
    case 'Succeeded': {
      if (!ending.isFinal)
        return {
          phase: 'Running',
          reason: 'Running',
          message: 'succeeded; waiting for its pods to end',
          finishing: 'JobSucceeded',
        };
      const message = withMemoryKills('the run completed', state.attempt.pods);
      const fields = { finishTime: ending.finishTime, exitCode: 0, logTail: undefined };
      return { phase: 'Succeeded', reason: 'Completed', message, fields };
    }
    case 'Failed': {
      const { reason, message, ...exit } = explainFailure(ending.failure, state);
      if (ending.isFinal)
        return withExit({ phase: 'Failed', reason, message, fields: { finishTime: ending.finishTime } }, exit);
      return withExit({ phase: 'Stopping', reason, message, finishing: 'JobFailed' }, exit);
    }
    case 'Interrupted':
      return beginStop(state, whyCancelled(state) ?? whyFeatureFailed(state) ?? explainFailure(ending.failure, state));
    case 'Lost':
      return beginStop(state, whyCancelled(state) ?? ending.failure);
  }
}

function afterEnd({ spec, status, stage, attempt: { job } }: ReconcileState): Transition {
  if (stage === 'expired') return { ...unchanged(status), actions: job && remove(jobs, job) };
  return { ...unchanged(status), againAt: expiryOf(spec, status) };
}

function whyCancelled({ run, isCancelled }: ReconcileState): Failure | undefined {
  if (isCancelled) return { reason: 'Cancelled', message: 'cancelled by spec.cancel' };
  // With `--cascade=orphan`, the children are meant to go on.
  const isDeleted = isDeleting(run) && !hasFinalizer(run, 'orphan');
  return isDeleted ? { reason: 'Cancelled', message: 'the ProjectRun was deleted' } : undefined;
}

function whyFeatureFailed(state: ReconcileState): Failure | undefined {
  return requiredFeatures(state).find(({ plan }) => plan.failure)?.plan.failure;
}

function explainFailure(cause: Failure, state: ReconcileState): Failure {
  const attempt = { ...state.attempt, pods: [...state.attempt.deleted.pods, ...state.attempt.pods] };
  const features = state.features.map(({ feature }) => feature);
  return state.features.reduce((failure, { feature, plan }) => {
    const planned = { ...state, attempt, status: { ...state.status, ...plan.status } };
    return feature.explainFailure?.(failure, stateFor(feature, features, planned)) ?? failure;
  }, cause);
}

/** Leads a run that has no Job to the point of creating it. */
function prepare(state: ReconcileState): Transition {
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
  if (unresolved) {
    const message = `ProjectRunTemplate "${run.spec.templateRef?.name ?? ''}" does not exist in this namespace`;
    return pending({ reason: 'WaitingForTemplate', message });
  }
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

function actionsFor({ phase, actions = [] }: Transition, state: ReconcileState): ActionGroup[] {
  // The plans were made for the stored stage. A run that is about to stop starts nothing more.
  const isAboutToStop = phase !== state.status.phase && (phase === 'Stopping' || hasEnded(phase));
  const ofFeatures = state.features.map(({ feature, plan }) => ({ feature, actions: plan.actions ?? [] }));
  return [
    { actions: [...actions, ...releaseChild(jobs, state.attempt.child)] },
    { actions: podFinalizerActions(state, isAboutToStop) },
    ...(isAboutToStop ? [] : ofFeatures),
  ].filter((group) => group.actions.length > 0);
}
