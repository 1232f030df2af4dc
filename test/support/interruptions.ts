import { expect } from 'vitest';
import { condition, type Namespace } from '../harness/index.js';

export const POD_FINALIZER = 'projectrun.dev/ending';
export const isHeld = (pod: any) => pod.metadata.finalizers?.includes(POD_FINALIZER) ?? false;

/** As a trainer does that saves a checkpoint when it is told to stop. */
export const SAVES_AND_EXITS = 'trap "exit 0" TERM; echo training; sleep 600 & wait';

export function evict(ns: Namespace, { metadata: { name } }: any) {
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
  return ns.request('POST', ns.path('Pod', `${name}/eviction`), eviction);
}

/** Each way to interrupt a pod, under the reason that it must give. */
export const interruptions = {
  Evicted: evict,
  PodDeleted: (ns: Namespace, pod: any) => ns.delete('Pod', pod.metadata.name),
};
export const INTERRUPTIONS = ['Evicted', 'PodDeleted'] as const;

/** Waits for the run to fail for this reason and for its pods to go. It must never have claimed a success. */
export async function failsAs(ns: Namespace, name: string, reason: string) {
  const { status } = await ns.waitForRun(name, { phase: 'Failed', reason });
  const claims = ns
    .history(name)
    .flatMap((run) => ['Complete', 'SuccessCriteriaMet'].map((type) => condition(run, type)));
  expect(claims.filter(Boolean)).toEqual([]);
  await ns.waitForPods(name, (pods) => !pods.some(isHeld));
  return status;
}
