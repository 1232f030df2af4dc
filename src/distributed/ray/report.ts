import { MAX_LISTED_PODS, type GroupStatus } from '../../api/distributed.js';
import { timestamp } from '../../kube/objects.js';
import { keepDetail, type Finding } from '../../run/diagnosis/finding.js';
import { whyPodFailed } from '../../run/diagnosis/pod-failure.js';
import { whyPodWaits } from '../../run/diagnosis/waiting.js';
import { mainNameOf, mainStatusOf } from '../../run/draft.js';
import type { RunView } from '../../run/feature.js';
import type { Group, Worker } from './group.js';
import type { HeadState } from './head-state.js';
import { formatIndexes } from './indexes.js';
import type { Roster } from './roster.js';
import { specifiedSize } from './size.js';

/** A group's status: the roster to store, and how its pods stand. `refusal` is why one cannot be created. */
export function reportGroup(
  view: RunView,
  group: Group,
  head: HeadState,
  next: Roster,
  refusal?: Finding,
): GroupStatus {
  const awaitsHead = head === 'absent' && (view.stage === 'preparing' || view.stage === 'active');
  const desired = awaitsHead ? specifiedSize(group.spec, view.spec.ray?.autoscale) : next.members.length;
  const members = next.members.flatMap((index) => group.workers.get(index) ?? []);
  const ready = members.filter(({ state }) => state === 'Running').length;
  const lastFailure = (head === 'same' ? newFailure(group) : undefined) ?? group.stored?.lastFailure;

  const whyShort = (): Finding => {
    if (awaitsHead) return { reason: 'WaitingForHead', message: 'workers are created when the head has a node' };
    if (view.now < next.holdUntil && members.length < desired) {
      return {
        reason: 'BackOff',
        message: `${lastFailure ?? 'a worker died'}; replacing it at ${timestamp(next.holdUntil)}`,
      };
    }
    return refusal ?? keepDetail(whyMembersWait(view, members), group.stored);
  };
  const { reason, message }: Partial<Finding> = ready < desired ? whyShort() : {};
  return {
    name: group.spec.name,
    desired,
    ready,
    reason,
    message,
    pods: listPods(group, next),
    indexes: formatIndexes(next.members) || undefined,
    nextIndex: next.next,
    ...(next.failures > 0 && { failures: next.failures, replaceTime: timestamp(next.holdUntil) }),
    lastFailure,
  };
}

function whyMembersWait({ cache }: RunView, members: Worker[]): Finding {
  const findings = members.flatMap(({ pod, state }) => {
    const finding = state === 'Pending' ? whyPodWaits(pod, cache.warningOf) : undefined;
    return finding ? { reason: finding.reason, message: `${pod.metadata.name}: ${finding.message}` } : [];
  });
  const isJoining = members.some(({ state }) => state === 'Starting');
  const plain = { reason: 'Starting', message: isJoining ? 'waiting to join the head' : 'the pods are starting' };
  return findings.find(({ reason }) => reason !== 'Starting') ?? findings[0] ?? plain;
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
