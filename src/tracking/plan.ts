import { hasEnded, projectRuns } from '../api/kinds.js';
import { addFinalizer, removeFinalizer, type Action } from '../kube/actions.js';
import { condition, type Condition } from '../kube/conditions.js';
import type { Finding } from '../run/diagnosis/finding.js';
import type { Plan } from '../run/feature.js';
import { deletionDeadline, podsDeadline } from './deadlines.js';
import { lacksOnlyValues } from './problem.js';
import { versionOf } from './record.js';
import type { TrackingSettings } from './settings.js';
import { FINALIZER, isAnswered, isSettled, TRACKED, trackedCondition } from './standing.js';
import type { TrackedView } from './subject.js';
import type { Result } from './tracker.js';

const SYNCING = condition(TRACKED, false, 'Syncing', 'recording the run in MLflow');
const WAITING = condition(TRACKED, false, 'WaitingForPods', "MLflow is told once the run's pods have exited");
const SYNCED = condition(TRACKED, true, 'Synced', "MLflow has the run's current state");

/** A run whose Job exists goes on, though the operator has since lost its server. */
export function planUntrackable({ run, status }: TrackedView, obstacle: Finding): Plan {
  const recorded = hasEnded(status.phase) && isSettled(status);
  return {
    failure: status.jobName === undefined && !hasEnded(status.phase) ? obstacle : undefined,
    conditions: () => (recorded ? [] : [condition(TRACKED, false, obstacle.reason, obstacle.message)]),
    actions: removeFinalizer(projectRuns, run, FINALIZER),
  };
}

/** `result` is what came of sending the stored status, once something has. */
export function planTracking(view: TrackedView, settings: TrackingSettings, result: Result | undefined): Plan {
  const { status, now } = view;
  const podsUntil = isSettled(status) ? undefined : podsDeadline(view, settings);
  const tracked = podsUntil === undefined ? conditionAfter(result, trackedCondition(status)) : WAITING;
  const link = result?.link;
  const url = link && `${settings.uiUrl}/#/experiments/${link.experimentId}/runs/${link.runId}`;
  const deadline = deletionDeadline(view, settings);
  const answered = isAnswered(tracked);
  // The program starts only once MLflow has shown that it takes writes to the run.
  const held = status.jobName === undefined && !answered;
  const hasStatus = answered || lacksOnlyValues(tracked);
  return {
    hold: held ? { reason: 'WaitingForTracking', message: tracked.message ?? '' } : undefined,
    status: link && { tracking: { ...link, url } },
    conditions: (next) => [hasStatus && versionOf({ ...view, status: next }) !== versionOf(view) ? SYNCING : tracked],
    actions: finalizerActions(view, now >= deadline && result !== undefined && link === undefined),
    wakeAt: podsUntil ?? deadline,
  };
}

function conditionAfter(result: Result | undefined, stored: Condition | undefined): Condition {
  if (!result)
    return stored ? condition(TRACKED, stored.status === 'True', stored.reason ?? '', stored.message) : SYNCING;
  if (result.problem) return condition(TRACKED, false, result.problem.reason, result.problem.message);
  return result.link ? SYNCING : SYNCED;
}

/** The finalizer comes off as soon as the ending is recorded, so finished runs can be deleted with no operator. */
function finalizerActions({ run, status }: TrackedView, lastTryIsOver: boolean): Action[] {
  if (lastTryIsOver || (hasEnded(status.phase) && isSettled(status))) {
    return removeFinalizer(projectRuns, run, FINALIZER);
  }
  return run.metadata.deletionTimestamp ? [] : addFinalizer(projectRuns, run, FINALIZER);
}
