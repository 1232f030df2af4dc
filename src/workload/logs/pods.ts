import { ATTEMPT_LABEL, RESTART_ANNOTATION } from '../../api/labels.js';
import type { Pod } from '../../kube/objects.js';
import { INDEX_ANNOTATION } from '../diagnosis/success.js';

export function attemptOfPod({ metadata }: Pod): number {
  return Number(metadata.labels?.[ATTEMPT_LABEL] ?? 1);
}

/** A pod that has no index counts as rank 0. */
export function rankOfPod({ metadata }: Pod): number {
  return Number(metadata.annotations?.[INDEX_ANNOTATION] ?? 0);
}

/** Names one of a run's pods so that a later one sorts after it. It can be part of a file's name. */
export function orderOfPod({ metadata: { name, annotations, creationTimestamp } }: Pod): string {
  // Times are in whole seconds, and a restart can take less.
  return `${creationTimestamp.replace(/[-:]/g, '')}-${Number(annotations?.[RESTART_ANNOTATION] ?? 0)}-${name.slice(-5)}`;
}
