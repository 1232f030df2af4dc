import type { RunSpec } from '../../api/run-spec.js';
import type { Job } from '../../kube/objects.js';
import type { Draft } from '../../workload/pod.js';
import { amountOf, bytesAsQuantity } from '../../workload/resources.js';
import type { RunInput } from './feature.js';
import { templateJobSpec } from './spec.js';

// What a spec allows a run to start again for, and how much of that is left.

type Budgeted = Pick<RunInput, 'spec' | 'status'>;

export function retriesOf(spec: RunSpec): number {
  const { backoffLimit } = templateJobSpec(spec);
  return spec.retries ?? (typeof backoffLimit === 'number' && !spec.torch ? backoffLimit : 0);
}

export function retriesLeft({ spec, status }: Budgeted): number {
  return Math.max(0, retriesOf(spec) - (status.recovery?.retriesUsed ?? 0));
}

export function interruptionsLeft({ spec, status }: Budgeted): number {
  return Math.max(0, (spec.recovery?.interruptions ?? 0) - (status.recovery?.interruptionsUsed ?? 0));
}

/** Its pods do separate pieces of work. A retry is for one of them, and so stays the Job's business. */
export function isParallel({ completions, parallelism }: Job['spec'], { torch }: RunSpec): boolean {
  return !torch && Math.max(completions ?? 1, parallelism ?? 1) > 1;
}

/** The message, and what is left of the budgets that the spec has. */
export function withBudget(message: string, run: Budgeted): string {
  const { interruptions = 0 } = run.spec.recovery ?? {};
  const retries = retriesOf(run.spec);
  const parts = [
    interruptions > 0 && `${interruptionsLeft(run)} of ${interruptions} interruptions`,
    retries > 0 && `${retriesLeft(run)} of ${retries} retries`,
  ].filter(Boolean);
  return parts.length > 0 ? `${message}; ${parts.join(' and ')} left` : message;
}

/** The limit that follows this one after running out of memory. Undefined if there is to be no more. */
export function moreMemory(limit: string | undefined, { recovery }: RunSpec): string | undefined {
  if (limit === undefined || recovery?.maxMemory === undefined) return undefined;
  const [bytes, most] = [amountOf(limit), amountOf(recovery.maxMemory)];
  return bytes < most ? bytesAsQuantity(Math.min(bytes * 2, most)) : undefined;
}

/** What is wrong with `recovery.maxMemory` for this pod, if anything. */
export function whyMaxMemoryIsUseless({ pod, main }: Draft, { recovery }: RunSpec): string | undefined {
  if (recovery?.maxMemory === undefined) return undefined;
  const limit = main.resources?.limits?.memory;
  if (limit === undefined) return 'spec.recovery.maxMemory needs a limit to raise: set resources.limits.memory';
  if (amountOf(recovery.maxMemory) < amountOf(limit)) {
    return `spec.recovery.maxMemory is ${recovery.maxMemory}, below the memory limit of ${limit}: raise it, or remove it`;
  }
  const isSetForPod = (pod.resources?.limits?.memory ?? pod.resources?.requests?.memory) !== undefined;
  return isSetForPod
    ? "spec.recovery.maxMemory cannot raise the memory of the pod as a whole: set only the containers'"
    : undefined;
}
