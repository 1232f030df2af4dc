import type { Container } from '../kube/objects.js';

/** The name of the init container that puts a run's source in place, and of the volume that holds the code. */
export const FETCHER = 'projectrun-source';

/** Resources for an init container that change neither the size nor the quality of service of a pod with these. */
export function cpuAndMemory({ requests, limits }: Container['resources'] = {}): Container['resources'] {
  const pick = (amounts: typeof limits): typeof limits =>
    amounts && Object.fromEntries(Object.entries(amounts).filter(([name]) => name === 'cpu' || name === 'memory'));
  return { requests: pick(requests), limits: pick(limits) };
}
