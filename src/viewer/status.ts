import { millisecondsOf } from '../api/values.js';
import type { RunViewer, ViewerStatus } from '../api/viewer.js';
import { findTrue, kstatus, stamp } from '../kube/conditions.js';
import type { Deployment, Pod } from '../kube/objects.js';
import { childName } from '../run/children.js';
import { isActive, isReady, millis } from '../run/diagnosis/containers.js';
import { keepDetail, type Finding, type WarningOf } from '../run/diagnosis/finding.js';
import { whyPodFailed } from '../run/diagnosis/pod-failure.js';
import { whyPodRefused, whyPodWaits } from '../run/diagnosis/waiting.js';
import { PORT, WOKEN_AT } from './names.js';

export interface Standing extends Finding {
  phase: 'Pending' | 'Ready' | 'Expired' | 'Failed';
}

/** When the viewer scales to zero, in milliseconds since the epoch. */
export function expiryOf({ metadata, spec }: RunViewer): number | undefined {
  if (spec.expiresAfter === undefined) return undefined;
  const wokenAt = millis(metadata.annotations?.[WOKEN_AT]) || 0;
  return Math.max(millis(metadata.creationTimestamp), wokenAt) + millisecondsOf(spec.expiresAfter);
}

export function expired({ spec }: RunViewer): Standing {
  const message = `scaled to zero after ${spec.expiresAfter ?? ''}; projectrun tensorboard wakes it`;
  return { phase: 'Expired', reason: 'Expired', message };
}

export function waitingFor(finding: Finding): Standing {
  return { ...finding, phase: finding.fatal ? 'Failed' : 'Pending' };
}

/** How a viewer that should be up stands. `pods` are those of its Deployment. */
export function standingOf(deployment: Deployment | undefined, pods: readonly Pod[], warningOf: WarningOf): Standing {
  const { observedGeneration, replicas, updatedReplicas, conditions } = deployment?.status ?? {};
  // Until then the pods and conditions are those of the spec before.
  const isRolledOut = observedGeneration === deployment?.metadata.generation && replicas === updatedReplicas;
  const pod = isRolledOut ? pods.find(isActive) : undefined;
  if (pod && isReady(pod)) {
    return { phase: 'Ready', reason: 'Ready', message: 'TensorBoard answers' };
  }
  const refusal = isRolledOut && !pod ? findTrue(conditions, 'ReplicaFailure')?.message : undefined;
  const finding = pod && (whyPodWaits(pod, warningOf) ?? whyPodFailed(pod, pod.spec.containers[0]?.name ?? ''));
  const starting = { reason: 'Starting', message: 'waiting for TensorBoard to answer' };
  return waitingFor(finding ?? (refusal === undefined ? starting : whyPodRefused(refusal)));
}

/** An expired viewer is as it should be, and must not keep Flux or Helm waiting. */
const KSTATUS = { Pending: 'InProgress', Ready: 'Current', Expired: 'Current', Failed: 'Failed' } as const;

export function statusOf(viewer: RunViewer, standing: Standing, hasService: boolean, now: number): ViewerStatus {
  const { generation, namespace } = viewer.metadata;
  const { phase } = standing;
  const { reason, message } = keepDetail(standing, viewer.status);
  const serviceName = childName(viewer);
  return {
    observedGeneration: generation,
    phase,
    reason,
    message,
    ...(hasService && { serviceName, url: `http://${serviceName}.${namespace}.svc:${PORT}` }),
    conditions: stamp(kstatus(KSTATUS[phase], reason, message), viewer.status?.conditions, generation, now),
  };
}
