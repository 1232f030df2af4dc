import { hasEnded, projectRuns, type ProjectRun } from '../api/kinds.js';
import type { Outcome, Turn } from '../controller/outcome.js';
import type { Action } from '../kube/actions.js';
import { Stale } from '../kube/cluster.js';
import { ApiError, messageOf } from '../kube/errors.js';
import type { Log } from '../kube/log.js';
import type { Ref } from '../kube/objects.js';
import { jobs } from '../kube/resources.js';
import {
  confirmChildren,
  confirmPods,
  confirmProbes,
  confirmRun,
  needsConfirming,
  needsJob,
  needsPods,
  probedPods,
} from './confirm.js';
import { courseOf, decide, type Decision, type Task } from './decide.js';
import type { Feature } from './feature.js';
import { isHeld } from './lifecycle/deadlines.js';
import { explainTrouble } from './lifecycle/trouble.js';
import { observe, type Observer } from './observe.js';
import { readTail } from './read-tail.js';
import type { Situation, Trouble } from './situation.js';

export interface Reconciler extends Observer {
  log: Log;
  keepsLogTail: boolean;
  /** The runs' resource version when this process took the lead. */
  versionAtTakeover: string;
}

/** By feature, and under `undefined` for the run's own actions. */
type Troubles = Map<Feature | undefined, Trouble>;

/** Observe, decide, act; then decide again on what came of it, and write status once. Throws `Stale` to be run again. */
export async function reconcileRun(ref: Ref, reconciler: Reconciler, turn: Turn): Promise<Outcome> {
  const { cluster, log, departed } = reconciler;
  const first = cluster.cache.get(projectRuns, ref);
  if (!first) return {};
  const troubles: Troubles = new Map();
  let seenWakes = 0;
  const look = async (): Promise<Situation> => {
    seenWakes = turn.wakes;
    // An action may have changed the run itself.
    const run = cluster.cache.get(projectRuns, ref);
    if (run?.metadata.uid !== first.metadata.uid) throw new Stale();
    const seen = await observe(run, reconciler);
    const probed = probedPods(seen);
    for (const pod of probed) await confirmProbes(pod, cluster);
    return probed.length > 0 ? look() : withTroubles(seen, troubles);
  };

  let situation = await look();
  if (situation.job && needsJob(situation)) {
    await cluster.refresh(jobs, situation.job.metadata);
    situation = await look();
  }
  const course = courseOf(situation);
  for (const task of course.tasks) await perform(task, situation.run, reconciler, troubles);
  const hasActed = course.tasks.length > 0;
  if (hasActed) situation = await look();
  let decision = decide(situation, hasActed ? undefined : course);
  const isStop = needsConfirming(situation.status, decision.status);
  if (isStop || needsPods(situation)) {
    await (isStop ? confirmChildren : confirmPods)(situation.run, cluster);
    situation = await look();
    decision = decide(situation);
  }

  if (decision.culprit && reconciler.keepsLogTail) {
    const logTail = await readTail(cluster.client, ref.namespace, decision.culprit);
    // A log that is out of reach leaves the tail read earlier. One that is empty does not.
    if (logTail !== undefined) decision = decide({ ...situation, logTail });
  }
  const { status } = decision;
  await cluster.writeStatus(projectRuns, situation.run, status);
  // The pods that a suspension stopped must not be blamed for a later failure.
  if (hasEnded(status.phase) || isHeld(status)) departed.forget(status.jobUid);
  const outcome = outcomeOf(situation, decision, log);
  if (troubles.size === 0 && !outcome.retry && !outcome.recheck) outcome.answered = seenWakes;
  return outcome;
}

async function perform(
  { feature, actions }: Task,
  run: ProjectRun,
  reconciler: Reconciler,
  troubles: Troubles,
): Promise<void> {
  const makesJob = (action: Action): boolean => !feature && action.verb === 'create' && action.resource === jobs;
  for (const action of actions) {
    try {
      if (makesJob(action)) await confirmRun(run, reconciler.cluster, reconciler.versionAtTakeover);
      await reconciler.cluster.perform(action);
    } catch (error) {
      // A lost race is nobody's trouble. Status is still written, and the action is decided again.
      if (!(error instanceof Stale)) troubles.set(feature, { error, action });
      else if (makesJob(action)) throw error;
      return;
    }
  }
}

function withTroubles(situation: Situation, troubles: Troubles): Situation {
  if (troubles.size === 0) return situation;
  const advice = situation.advice.map((each) => ({ ...each, trouble: each.trouble ?? troubles.get(each.feature) }));
  return { ...situation, advice, trouble: situation.trouble ?? troubles.get(undefined) };
}

function outcomeOf({ run, trouble, advice }: Situation, decision: Decision, log: Log): Outcome {
  const { namespace, name } = run.metadata;
  const passing = [trouble, ...advice.map((each) => each.trouble)]
    .filter((each) => each !== undefined)
    .filter((each) => !explainTrouble(each).fatal);
  for (const { error } of passing) log.warn(`will try again: ${messageOf(error)}`, { namespace, name });
  return {
    againAt: decision.againAt,
    retry: passing.length > 0,
    retryAfterMs: Math.max(
      0,
      ...passing.map(({ error }) => (error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0)),
    ),
    recheck: decision.tasks.length > 0 || advice.some(({ plan }) => plan.retry),
  };
}
