import { create, remove, type Action } from '../../kube/actions.js';
import { pods } from '../../kube/resources.js';
import type { RunView } from '../../run/feature.js';
import type { ScaleRequest } from './exchange.js';
import type { Group } from './group.js';
import type { HeadState } from './head-state.js';
import { emptyRoster, nextRoster, type Roster } from './roster.js';
import { bounded, boundsOf, specifiedSize } from './size.js';
import { workerPod } from './worker.js';

/** More wait for the next round, so that a cancel does not. */
const CREATIONS_PER_ROUND = 20;

/** The roster to store next. Workers belong to one head: they could not join another. */
export function decideRoster(view: RunView, group: Group, head: HeadState, request?: ScaleRequest): Roster {
  const { spec, roster, workers, nameOf } = group;
  const start = head === 'same' ? roster : { ...emptyRoster, next: roster.next };
  if (head === 'absent') return start;

  const autoscale = view.spec.ray?.autoscale;
  const isRayInCharge = autoscale === true && head === 'same';
  const named = new Set([...(spec.workersToDelete ?? []), ...(isRayInCharge ? (request?.workersToDelete ?? []) : [])]);
  const requested = new Map(Object.entries(request?.replicas ?? {})).get(spec.name);
  const wish = {
    size: isRayInCharge ? bounded(spec, requested ?? roster.members.length) : specifiedSize(spec, autoscale),
    tolerated: isRayInCharge ? boundsOf(spec).max : 0,
    isNamed: (index: number) => named.has(nameOf(index)),
  };
  return nextRoster(start, wish, (index) => workers.get(index), view.now);
}

/** Members of the stored roster that have no pod, unless back-off holds them. */
export function unmade({ roster, workers }: Group, now: number): number[] {
  return now < roster.holdUntil ? [] : roster.members.filter((index) => !workers.has(index));
}

export function creations(view: RunView, group: Group, next: Roster): Action[] {
  const staying = new Set(next.members);
  return unmade(group, view.now)
    .filter((index) => staying.has(index))
    .slice(0, CREATIONS_PER_ROUND)
    .map((index) => create(pods, workerPod(view.run, view.draft(), group.spec, group.nameOf(index))));
}

/** Pods that are off the stored roster. A dead one stays until its replacement is due, for the sake of its log. */
export function deletions({ roster, workers }: Group, head: HeadState, now: number): Action[] {
  const members = new Set(roster.members);
  const stays = (index: number, state: string): boolean =>
    head === 'same' && (members.has(index) || (state === 'Failed' && now < roster.holdUntil));
  return [...workers].flatMap(([index, { pod, state }]) => (stays(index, state) ? [] : remove(pods, pod)));
}
