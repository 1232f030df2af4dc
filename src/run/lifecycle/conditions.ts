import { hasEnded } from '../../api/kinds.js';
import type { RunStatus } from '../../api/run-status.js';
import { condition, findTrue, kstatus, stamp, type Condition } from '../../kube/conditions.js';
import { oneLine } from '../diagnosis/text.js';
import type { Situation } from '../situation.js';
import { conditionsOf } from './verdict.js';

const DERIVED = new Set(['Finished', 'Ready', 'Reconciling', 'Stalled']);
const NO_SUCCESS = new Set<RunStatus['phase']>(['Stopping', 'Failed', 'Cancelled']);
const OF_SUCCESS = ['Complete', 'SuccessCriteriaMet'];

/** The one place where a status becomes conditions. */
export function conditionsFor(next: RunStatus, situation: Situation): Condition[] {
  const { run, status, advice, now } = situation;
  const { phase, reason = '', message } = next;
  const byType = new Map(status.conditions?.map((each) => [each.type, each]));
  const set = (each: Condition): void => void byType.set(each.type, each);

  if (!hasEnded(status.phase)) {
    const mirrored = mirror(situation);
    if (mirrored) byType.delete('Suspended');
    mirrored?.forEach(set);
    // The Job takes an interrupted pod for a success.
    if (NO_SUCCESS.has(phase)) for (const type of OF_SUCCESS) byType.delete(type);
    if (phase === 'Suspended' && !situation.job) set(condition('Suspended', true, reason, message));
  }
  if (hasEnded(phase) && findTrue([...byType.values()], 'Suspended')) set(condition('Suspended', false, reason));
  const isBad = phase === 'Failed' || phase === 'Cancelled';
  const outcome = isBad ? 'Failed' : 'Complete';
  if (hasEnded(phase) && !findTrue([...byType.values()], outcome)) set(condition(outcome, true, reason, message));
  for (const { plan } of advice) plan.conditions?.(next).forEach(set);

  const state = isBad ? 'Failed' : phase === 'Succeeded' ? 'Current' : 'InProgress';
  const conditions = [
    ...[...byType.values()].filter(({ type }) => !DERIVED.has(type)),
    condition('Finished', hasEnded(phase), reason),
    ...kstatus(state, reason, message),
  ];
  return stamp(conditions, status.conditions, run.metadata.generation, now);
}

/** The Job's conditions; undefined once we have stopped it, since what it concludes then is not the run's result. */
function mirror({ status, job, departed }: Situation): Condition[] | undefined {
  if (status.phase === 'Stopping' && !findTrue(status.conditions, 'FailureTarget')) return undefined;
  const known = job ?? departed.job;
  if (!known) return status.jobUid === undefined ? [] : undefined;
  return conditionsOf(known).map((each) => ({ ...each, message: each.message && oneLine(each.message) }));
}
