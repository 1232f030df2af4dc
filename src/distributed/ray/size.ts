import { MAX_REPLICAS, type WorkerGroup } from '../../api/distributed.js';

export function boundsOf({ minReplicas = 0, maxReplicas = MAX_REPLICAS }: WorkerGroup): { min: number; max: number } {
  return { min: minReplicas, max: maxReplicas };
}

export function bounded(group: WorkerGroup, size: number): number {
  const { min, max } = boundsOf(group);
  return Math.min(Math.max(size, min), max);
}

/** The size that the spec asks for; under autoscale, the starting size. */
export function specifiedSize(group: WorkerGroup, autoscale = false): number {
  return bounded(group, group.replicas ?? group.minReplicas ?? (autoscale ? 0 : 1));
}
