import { hasEnded } from '../api/kinds.js';
import { JOB_FINALIZER } from '../api/labels.js';
import type { RunStatus } from '../api/run-status.js';
import { remove, removeFinalizer, untrack, type Action } from '../kube/actions.js';
import { timestamp } from '../kube/objects.js';
import { jobs } from '../kube/resources.js';
import { withMemoryHint } from './diagnosis/exit.js';
import type { Failure } from './diagnosis/finding.js';
import { printable } from './diagnosis/text.js';
import type { Feature } from './feature.js';
import { conditionsFor } from './lifecycle/conditions.js';
import { holdOrRelease } from './lifecycle/held-pods.js';
import { nextStep } from './lifecycle/next.js';
import { record } from './lifecycle/record.js';
import type { Step } from './lifecycle/step.js';
import { warningsFor } from './lifecycle/warnings.js';
import type { Situation } from './situation.js';

const LONGEST_MESSAGE = 2048;

/** Writes that are done in order, and stop at the first that fails. */
export interface Task {
  /** Absent for the run's own. */
  feature?: Feature;
  actions: Action[];
}

export interface Decision {
  status: RunStatus;
  /** They follow from what is stored, never from `status`: that may fail to be written. */
  tasks: Task[];
  /** Whose log tail belongs in `status`. */
  culprit?: Failure['culprit'];
  /** `Infinity` for a run at rest. */
  againAt: number;
}

/** The first half of a decision, which is all that is needed of one whose actions will change the situation. */
export interface Course extends Pick<Decision, 'tasks'> {
  facts: RunStatus;
  step: Step;
}

export function courseOf(situation: Situation): Course {
  const facts = record(situation);
  const step = nextStep(situation, facts);
  return { facts, step, tasks: tasksFor(step, situation) };
}

/** The next status, the actions, and when to look again. Pure. */
export function decide(situation: Situation, { facts, step, tasks }: Course = courseOf(situation)): Decision {
  const { advice, now } = situation;
  const wakeTimes = advice.flatMap(({ plan }) => plan.wakeAt ?? []).filter((time) => time > now);
  return {
    status: statusAfter(step, facts, situation),
    tasks,
    culprit: step.culprit,
    againAt: Math.min(step.againAt ?? Infinity, ...wakeTimes),
  };
}

function statusAfter(step: Step, facts: RunStatus, situation: Situation): RunStatus {
  const { run, status, advice, logTail, now } = situation;
  const message = logTail && step.reason === 'NonZeroExit' ? withMemoryHint(step.message, logTail) : step.message;
  // On Node 20 a row of spreads is slow, and this runs at every reconcile.
  const next: RunStatus = Object.assign({}, status, facts, { waitingSince: undefined });
  Object.assign(next, step.fields, {
    observedGeneration: run.metadata.generation,
    phase: step.phase,
    reason: step.reason,
    message: printable(message.slice(0, LONGEST_MESSAGE)),
    warnings: warningsFor(situation),
  } satisfies RunStatus);
  if (logTail !== undefined) next.logTail = logTail === '' ? undefined : logTail;
  if (hasEnded(next.phase) && !hasEnded(status.phase)) {
    next.finishTime ??= timestamp(now);
    Object.assign(next, record(situation, Date.parse(next.finishTime)));
  }
  for (const { plan } of advice) Object.assign(next, plan.status);
  next.conditions = conditionsFor(next, situation);
  return next;
}

function tasksFor(step: Step, situation: Situation): Task[] {
  const { status, job, strays, advice } = situation;
  const isRecorded = job !== undefined && status.jobUid === job.metadata.uid;
  const own = [
    ...strays.flatMap((stray) => [...remove(jobs, stray), ...removeFinalizer(jobs, stray, JOB_FINALIZER)]),
    ...(step.actions ?? []),
    // Tracking the owners of a Job's fields is a good part of what each later write of it costs the API server.
    ...(isRecorded ? removeFinalizer(jobs, job, JOB_FINALIZER, untrack(job)) : []),
  ];
  // The plans were made for the stored stage. A run that is about to stop starts nothing more.
  const isStopping = step.phase !== status.phase && (step.phase === 'Stopping' || hasEnded(step.phase));
  const ofFeatures = isStopping ? [] : advice.map(({ feature, plan }) => ({ feature, actions: plan.actions ?? [] }));
  const ofPods = holdOrRelease(situation, isStopping);
  return [{ actions: own }, { actions: ofPods }, ...ofFeatures].filter(({ actions }) => actions.length > 0);
}
