import PQueue from 'p-queue';
import { hasEnded, projectRuns, runSweeps, runTemplates, type RunSweep } from '../../api/kinds.js';
import { findChild } from '../../controller/create-once.js';
import type { ReconcileContext } from '../../controller/kind.js';
import type { Result } from '../../controller/queue.js';
import type { ActionError } from '../../kube/actions.js';
import type { Cache } from '../../kube/cache.js';
import type { Cluster } from '../../kube/cluster.js';
import { ApiError, ConflictError, messageOf } from '../../kube/errors.js';
import { configMaps } from '../../kube/resources.js';
import { explainError } from '../../workload/diagnosis/refusal.js';
import { mergeTemplate } from '../run/spec.js';
import { actionsFor } from './actions.js';
import { decide } from './decide.js';
import { setupOf, type SweepMemory } from './memory.js';
import { configMapNamesOf, preparedRunOf } from './pinning.js';
import { runNameOf } from './runs.js';
import { wasEdited } from './spec.js';
import type { Slot, SweepState, SweepTracking } from './state.js';

export interface SweepContext extends ReconcileContext {
  memory: SweepMemory;
  tracking: SweepTracking;
}

const WRITES_AT_ONCE = 8;

/** Finishes what the stored status asks for, decides and writes the next, and at once acts on that. */
export async function reconcileSweep(sweep: RunSweep, context: SweepContext): Promise<Result> {
  const { cluster, log } = context;
  let state = await observe(sweep, context);
  let acted = await act(state, cluster, false);
  if (acted.hasActed) state = await observe(current(sweep, cluster.cache), context);
  state.error ??= acted.failed;

  const written = await cluster.writeStatus(runSweeps, state.sweep, decide(state));
  // The write has woken the sweep again, so a failure here is told by the next reconcile.
  if (written && !state.error) acted = await act(await observe(written, context), cluster, true);

  const failed = acted.failed ?? state.error;
  const retry = failed !== undefined && !explainError(failed).fatal;
  const { namespace, name } = sweep.metadata;
  if (retry) log.warn(`will try again: ${messageOf(failed.error)}`, { namespace, name, kind: runSweeps.kind });
  return {
    againAt: (state.tracking?.wakeAt ?? 0) > state.now ? state.tracking?.wakeAt : undefined,
    retry,
    retryAfterMs: failed?.error instanceof ApiError ? failed.error.retryAfterMs : undefined,
    recheck: acted.hasActed,
  };
}

/** An action may have changed the sweep itself. */
function current({ metadata }: RunSweep, cache: Cache): RunSweep {
  const sweep = cache.get(runSweeps, metadata);
  if (sweep?.metadata.uid !== metadata.uid) throw new ConflictError();
  return sweep;
}

/** `isCurrent`: the API server has just accepted a write over this version of the sweep. */
async function act(
  state: SweepState,
  cluster: Cluster,
  isCurrent: boolean,
): Promise<{ hasActed: boolean; failed?: ActionError }> {
  const groups = actionsFor(state);
  if (groups.length === 0) return { hasActed: false };
  if (!isCurrent && groups.flat().some(({ verb }) => verb === 'create')) await cluster.confirm(runSweeps, state.sweep);
  const tasks = groups.map((group) => () => cluster.performAll(group));
  const errors = await new PQueue({ concurrency: WRITES_AT_ONCE }).addAll(tasks);
  // A conflict is not an error: the next reconcile decides again.
  return { hasActed: true, failed: errors.find((each) => each && !(each.error instanceof ConflictError)) };
}

async function observe(sweep: RunSweep, { cluster, now, memory, tracking }: SweepContext): Promise<SweepState> {
  const { cache, client } = cluster;
  const { spec, status = {}, metadata } = sweep;
  const isOver = hasEnded(status.phase);
  if (isOver) memory.forget(sweep);
  await confirmMissing(sweep, cluster);
  const results = isOver ? [] : memory.resultsOf(sweep);
  const state: SweepState = { sweep, status, cache, now: now(), results, active: slotsOf(sweep, cache) };
  try {
    if (!isOver && spec.run.templateRef && !status.resolvedSpec) {
      // Read live: a template edited in the same `kubectl apply` may not have reached the cache.
      const template = await client.find(runTemplates, { ...spec.run.templateRef, namespace: metadata.namespace });
      const merged = template && mergeTemplate(template.spec, spec.run);
      if (merged) setupOf({ ...sweep, status: { resolvedSpec: merged } });
      return { ...state, unresolved: { merged } };
    }
    state.tracking = tracking.plan(sweep, state.now);
    if (!isOver && !wasEdited(sweep)) state.setup = memory.setupOf(sweep);
  } catch (error) {
    state.error = { error };
  }
  return state;
}

function slotsOf(sweep: RunSweep, cache: Cache): Slot[] {
  return (sweep.status?.active ?? []).map((entry) => {
    const ref = { namespace: sweep.metadata.namespace, name: runNameOf(sweep, entry.number) };
    const child = findChild(projectRuns, sweep, { name: ref.name, uid: entry.uid, isWanted: true }, cache);
    return {
      entry,
      name: ref.name,
      child,
      isTaken: child.state === 'absent' && cache.get(projectRuns, ref) !== undefined,
    };
  });
}

/** A cache can be behind, so what is about to be given up for gone is read live. */
async function confirmMissing(sweep: RunSweep, cluster: Cluster): Promise<void> {
  const { status = {}, metadata } = sweep;
  const active = slotsOf(sweep, cluster.cache);
  const { namespace } = metadata;
  for (const { name, child } of active) {
    if (child.state === 'lost' || (child.state === 'absent' && status.phase === 'Stopping'))
      await cluster.refresh(projectRuns, { namespace, name });
  }
  const first = preparedRunOf({ status, active });
  for (const name of first ? configMapNamesOf(first) : []) {
    if (!cluster.cache.get(configMaps, { namespace, name })) await cluster.refresh(configMaps, { namespace, name });
  }
}
