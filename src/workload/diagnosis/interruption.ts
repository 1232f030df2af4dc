import { POD_FINALIZER } from '../../api/labels.js';
import { hasFinalizer, isDeleting, type KubeEvent, type Pod } from '../../kube/objects.js';
import { isStopEvent } from '../../kube/warnings.js';
import { mainStatusOf } from '../pod.js';
import {
  containersOf,
  endedAt,
  isActive,
  isUnknownExit,
  millis,
  podCondition,
  type Termination,
} from './containers.js';
import { withDetail, type WarningOf } from './messages.js';

/** An exit is timed by the node's clock and a deletion by the API server's, both in whole seconds. */
const CLOCK_SKEW_MS = 1000;
/** How far the stopping of a pod's containers may overrun its grace period. */
const OVERRUN_MS = 10_000;

/** The reasons for which something other than the run stops a pod. */
export const INTERRUPTIONS: ReadonlySet<string> = new Set(['Evicted', 'PodDeleted']);

const BY_KUBELET = new Set<string | undefined>(['Evicted', 'NodeShutdown']);

/** Something stopped a pod before its program had ended, so the exit code says nothing of the program's work. */
export interface Interruption {
  reason: 'Evicted' | 'PodDeleted' | 'ProbeFailed';
  message: string;
  /** When it began, or the latest that it can have. */
  at: number;
}

/** Undefined for a pod that runs on, or that ended by itself, whatever was done to it afterwards. */
export function interruptionOf(pod: Pod, mainContainer: string): Interruption | undefined {
  if (isActive(pod)) return undefined;
  const exit = decisiveExit(pod, mainContainer);
  if (pod.status?.reason === 'Killing') {
    const message = withDetail('the kubelet stopped the program before it finished', pod.status.message);
    return { reason: 'ProbeFailed', message, at: millis(exit?.finishedAt) - 1 };
  }
  return exit?.exitCode === 0 && wasOutlived(pod, exit) ? undefined : evictionOrDeletion(pod, exit);
}

function evictionOrDeletion(pod: Pod, exit: Termination | undefined): Interruption | undefined {
  const disruption = disruptionOf(pod);
  const isByKubelet = BY_KUBELET.has(pod.status?.reason) || disruption?.reason === 'TerminationByKubelet';
  if (wasLostInReboot(pod, exit)) {
    return {
      reason: 'Evicted',
      message: `the pod was lost when ${nodeOf(pod)} restarted`,
      at: exit ? millis(exit.finishedAt) - 1 : endedAt(pod),
    };
  }
  if (!isByKubelet && !wasCutShort(pod, exit)) return undefined;

  const known = [disruption?.lastTransitionTime, exit?.finishedAt].map((time) => (time ? millis(time) - 1 : Infinity));
  const at = Math.min(deletedAt(pod), ...known);
  if (!isByKubelet && !disruption) {
    return { reason: 'PodDeleted', message: 'the pod was deleted before it finished', at };
  }
  const verb = disruption?.reason === 'PreemptionByScheduler' ? 'preempted on' : 'evicted from';
  const message = withDetail(`the pod was ${verb} ${nodeOf(pod)}`, pod.status?.message ?? disruption?.message);
  return { reason: 'Evicted', message, at };
}

/** containerd reports a container that it finds dead. CRI-O forgets its containers, and the kubelet cannot find them. */
function wasLostInReboot(pod: Pod, exit: Termination | undefined): boolean {
  if (exit) return exit.reason === 'Unknown' && exit.exitCode === 255;
  const lastExit = mainStatusOf(pod)?.lastState?.terminated;
  return (
    !isDeleting(pod) && !pod.status?.reason && !disruptionOf(pod) && lastExit !== undefined && isUnknownExit(lastExit)
  );
}

/** Such an eviction is the program's own doing, and would happen again on any node. */
export function exceededStorageLimit({ status }: Pod): boolean {
  return status?.reason === 'Evicted' && /exceed(s|ed) (the|its) [a-z ]*limit/.test(status.message ?? '');
}

/** A pod that is stopped for its own storage limit or for a probe, and exits with 0, shows it only in an Event. */
export function withStopEvents(pods: readonly Pod[], warningOf: WarningOf): Pod[] {
  return pods.map((pod) => {
    const event = warningOf(pod.metadata.uid);
    if (!isStopEvent(event) || pod.status?.phase !== 'Succeeded') return pod;
    return { ...pod, status: { ...pod.status, reason: event.reason, message: event.message } };
  });
}

/** Among the Events of a pod that nothing else interrupted, the kill for a failed probe, with the probe's message. */
export function probeKill(events: KubeEvent[], container: string): KubeEvent | undefined {
  const failure = events.findLast(
    ({ reason, message = '' }) => reason === 'Unhealthy' && /^(Liveness|Startup) probe/.test(message),
  );
  // The kubelet names the probe only if another container stays up. For a restart, the message goes on to say so.
  const kills = [
    `Stopping container ${container}`,
    ...['liveness', 'startup'].map((probe) => `Container ${container} failed ${probe} probe`),
  ];
  const kill = events.find(({ reason, message = '' }) => reason === 'Killing' && kills.includes(message));
  return kill && failure && { ...kill, message: failure.message };
}

export function nodeOf({ spec }: Pod): string {
  return spec.nodeName ? `node "${spec.nodeName}"` : 'its node';
}

export function hasPodFinalizer(pod: Pod): boolean {
  return hasFinalizer(pod, POD_FINALIZER);
}

/**
 * Whether a container's exit came of its pod's deletion.
 *
 * Once the containers have stopped, the kubelet confirms the deletion, which sets the grace period to 0 and the time
 * of deletion to now. The pod then looks like one that was deleted after it had finished. What tells them apart is
 * that a deletion raises `generation`, and the kubelet reports which generation it had seen when the pod ended.
 */
export function endedByDeletion(pod: Pod, exit: Termination): boolean {
  if (!isDeleting(pod)) return false;
  const { generation, deletionGracePeriodSeconds: grace = 0 } = pod.metadata;
  const seen = pod.status?.observedGeneration;
  const disruptedAt = disruptionOf(pod)?.lastTransitionTime;
  const after = millis(exit.finishedAt) - (disruptedAt ? millis(disruptedAt) : deletedAt(pod));
  const isTimeExact = grace > 0 || disruptedAt !== undefined;

  // We take our finalizer off once the program has ended and only a sidecar runs. That settles a tie of the clocks.
  if (exit.exitCode === 0 && !hasPodFinalizer(pod) && hasSidecar(pod)) return after > 0;
  if (seen !== undefined && generation !== undefined) {
    if (seen < generation) return grace > 0 && after > 0;
    if (isTimeExact) return after >= -CLOCK_SKEW_MS;
    if (canOnlyHaveEndedLast(pod, exit)) return true;
  }
  const wasSignalled = !isTimeExact && exit.reason !== 'OOMKilled' && [137, 143].includes(exit.exitCode);
  return wasSignalled || after >= 0;
}

/** A pod's containers are stopped within one grace period, so a program that ended longer before a sidecar ended by itself. */
function wasOutlived(pod: Pod, exit: Termination): boolean {
  const grace = Math.max(pod.spec.terminationGracePeriodSeconds ?? 30, pod.metadata.deletionGracePeriodSeconds ?? 0);
  const latest = millis(exit.finishedAt) + grace * 1000 + OVERRUN_MS;
  return containersOf(pod).some(({ status }) => millis(status.state?.terminated?.finishedAt) > latest);
}

function canOnlyHaveEndedLast(pod: Pod, exit: Termination): boolean {
  const isLatest = containersOf(pod).some(({ status }) => status.state?.terminated === exit);
  return isLatest && (hasPodFinalizer(pod) || !hasSidecar(pod));
}

function hasSidecar(pod: Pod): boolean {
  return containersOf(pod).filter(({ kind }) => kind !== 'init container').length > 1;
}

function wasCutShort(pod: Pod, exit: Termination | undefined): boolean {
  if (isDeleting(pod)) return exit ? endedByDeletion(pod, exit) : !wasEndedByNode(pod);
  // The condition can be set for a deletion that never comes, so it does not count against a success.
  return disruptionOf(pod) !== undefined && pod.status?.phase === 'Failed';
}

/** As for a pod that its node rejected. */
function wasEndedByNode({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || (status?.phase === 'Failed' && status.reason !== undefined);
}

/** The exit of the main container, or of the init container that kept it from starting. */
function decisiveExit(pod: Pod, mainContainer: string): Termination | undefined {
  return containersOf(pod)
    .flatMap(({ kind, status: { name, state } }) => {
      const exit = state?.terminated;
      return exit && (kind === 'init container' ? exit.exitCode !== 0 : name === mainContainer) ? [exit] : [];
    })
    .find((exit) => !isUnknownExit(exit));
}

export function disruptionOf(pod: Pod): ReturnType<typeof podCondition> {
  const disruption = podCondition(pod, 'DisruptionTarget');
  return disruption?.status === 'True' ? disruption : undefined;
}

/** `deletionTimestamp` is the end of the grace period. */
function deletedAt({ metadata: { deletionTimestamp, deletionGracePeriodSeconds = 0 } }: Pod): number {
  return deletionTimestamp ? millis(deletionTimestamp) - deletionGracePeriodSeconds * 1000 : Infinity;
}
