import { MAX_LISTED_PODS, type GroupStatus } from '../../api/distributed.js';
import type { RunState } from '../../kinds/run/feature.js';
import { create, remove, type Action } from '../../kube/actions.js';
import { timestamp } from '../../kube/objects.js';
import { pods } from '../../kube/resources.js';
import { whyPodFailed } from '../../workload/diagnosis/failure.js';
import { keepDetail, type WaitReason } from '../../workload/diagnosis/messages.js';
import { whyPodWaits } from '../../workload/diagnosis/waiting.js';
import { whyPodQueued } from '../../workload/kueue.js';
import { mainNameOf, mainStatusOf } from '../../workload/pod.js';
import type { ScaleRequest } from './autoscaler.js';
import type { Group, Worker } from './group.js';
import type { HeadState } from './head.js';
import { bounded, boundsOf, emptyRoster, formatIndexes, nextRoster, specifiedSize, type Roster } from './roster.js';
import { workerPod } from './worker.js';

/** Further pods wait for the next reconcile, so that a cancel is not held up. */
const CREATIONS_PER_ROUND = 20;

/** The roster to store next. Workers belong to one head: they could not join another. */
export function decideRoster(state: RunState, group: Group, head: HeadState, request?: ScaleRequest): Roster {
  const { spec, roster, workers, nameOf } = group;
  const start = head === 'same' ? roster : { ...emptyRoster, next: roster.next };
  if (head === 'absent') return start;

  const autoscale = state.spec.ray?.autoscale;
  const isRayInCharge = autoscale === true && head === 'same';
  const named = new Set([...(spec.workersToDelete ?? []), ...(isRayInCharge ? (request?.workersToDelete ?? []) : [])]);
  const requested = new Map(Object.entries(request?.replicas ?? {})).get(spec.name);
  const desired = {
    size: isRayInCharge ? bounded(spec, requested ?? roster.members.length) : specifiedSize(spec, autoscale),
    tolerated: isRayInCharge ? boundsOf(spec).max : 0,
    isNamed: (index: number) => named.has(nameOf(index)),
  };
  return nextRoster(start, desired, (index) => workers.get(index), state.now);
}

/** Members of the stored roster that have no pod, except during a back-off. */
export function missingWorkers({ roster, workers }: Group, now: number): number[] {
  return now < roster.backOffUntil ? [] : roster.members.filter((index) => !workers.has(index));
}

export function creations(state: RunState, group: Group, next: Roster): Action[] {
  const staying = new Set(next.members);
  return missingWorkers(group, state.now)
    .filter((index) => staying.has(index))
    .slice(0, CREATIONS_PER_ROUND)
    .map((index) => create(pods, workerPod(state, state.draft(), group.spec, group.nameOf(index))));
}

/** Pods that are off the stored roster. A dead one stays until its replacement is due, for the sake of its log. */
export function deletions({ roster, workers }: Group, head: HeadState, now: number): Action[] {
  const members = new Set(roster.members);
  const stays = (index: number, state: string): boolean =>
    head === 'same' && (members.has(index) || (state === 'Failed' && now < roster.backOffUntil));
  return [...workers].flatMap(([index, { pod, state }]) => (stays(index, state) ? [] : remove(pods, pod)));
}

/** A group's status: the roster to store, and how its pods stand. `refusal` is why one cannot be created. */
export function reportGroup(
  state: RunState,
  group: Group,
  head: HeadState,
  next: Roster,
  refusal?: WaitReason,
): GroupStatus {
  const awaitsHead = head === 'absent' && ['preparing', 'active', 'restarting'].includes(state.stage);
  const desired = awaitsHead ? specifiedSize(group.spec, state.spec.ray?.autoscale) : next.members.length;
  const members = next.members.flatMap((index) => group.workers.get(index) ?? []);
  const ready = members.filter(({ state }) => state === 'Running').length;
  const lastFailure = (head === 'same' ? newFailure(group) : undefined) ?? group.stored?.lastFailure;

  const whyShort = (): WaitReason => {
    if (awaitsHead) return { reason: 'WaitingForHead', message: 'workers are created when the head has a node' };
    if (state.now < next.backOffUntil && members.length < desired) {
      return {
        reason: 'BackOff',
        message: `${lastFailure ?? 'a worker died'}; replacing it at ${timestamp(next.backOffUntil)}`,
      };
    }
    return refusal ?? keepDetail(whyMembersWait(state, members), group.stored);
  };
  const { reason, message }: Partial<WaitReason> = ready < desired ? whyShort() : {};
  return {
    name: group.spec.name,
    desired,
    ready,
    reason,
    message,
    pods: listPods(group, next),
    indexes: formatIndexes(next.members) || undefined,
    nextIndex: next.next,
    ...(next.failures > 0 && { failures: next.failures, replaceTime: timestamp(next.backOffUntil) }),
    lastFailure,
  };
}

function whyMembersWait({ cache }: RunState, members: Worker[]): WaitReason {
  const waits = members.flatMap(({ pod, state }) => {
    const wait = state === 'Pending' ? (whyPodQueued(pod, cache) ?? whyPodWaits(pod, cache.warningOf)) : undefined;
    return wait ? { reason: wait.reason, message: `${pod.metadata.name}: ${wait.message}` } : [];
  });
  const isJoining = members.some(({ state }) => state === 'Starting');
  const plain = { reason: 'Starting', message: isJoining ? 'waiting to join the head' : 'the pods are starting' };
  return waits.find(({ reason }) => reason !== 'Starting') ?? waits[0] ?? plain;
}

function newFailure({ roster, workers }: Group): string | undefined {
  const pod = roster.members.map((index) => workers.get(index)).find((worker) => worker?.state === 'Failed')?.pod;
  if (!pod) return undefined;
  const exit = mainStatusOf(pod)?.state?.terminated;
  const plain = exit ? `Ray exited with code ${exit.exitCode}` : 'the pod failed';
  return `${pod.metadata.name}: ${whyPodFailed(pod, mainNameOf(pod))?.message ?? plain}`;
}

function listPods({ workers, nameOf }: Group, next: Roster): GroupStatus['pods'] {
  return [...new Set([...workers.keys(), ...next.members])]
    .map((index) => {
      const worker = workers.get(index);
      return { name: nameOf(index), ip: worker?.pod.status?.podIP, state: worker?.state ?? 'Pending' };
    })
    .sort((a, b) => Number(a.state === 'Running') - Number(b.state === 'Running'))
    .slice(0, MAX_LISTED_PODS);
}
