import { millisecondsOf } from '../api/values.js';
import type { Pod } from '../kube/objects.js';
import { isActive } from '../run/diagnosis/containers.js';
import { traceOf } from '../run/diagnosis/pod-failure.js';
import type { Plan } from '../run/feature.js';

interface Limit {
  /** The failure's reason. */
  reason: string;
  /** The field that sets the limit, if any does. */
  field?: string;
  timeout?: string;
  since: string;
  now: number;
  /** The helper's pods and its container, whose log tells how far it got. */
  helper?: { pods: readonly Pod[]; container: string };
}

/** Turns a plan that still holds the run into a failure once its time is over, and otherwise sets the alarm. */
export function withinLimit(plan: Plan, { reason, field, timeout = '10m', since, now, helper }: Limit): Plan {
  if (!plan.hold || plan.failure) return plan;
  // `since` is rounded down to a second.
  const deadline = Date.parse(since) + 1000 + millisecondsOf(timeout);
  if (now < deadline) return { ...plan, wakeAt: Math.min(deadline, plan.wakeAt ?? deadline) };
  const pod = helper?.pods.find(isActive);
  const culprit = helper && pod && traceOf(pod, helper.container).culprit;
  const message = `gave up after ${timeout}${field ? ` (${field})` : ''}: ${plan.hold.message}`;
  return { failure: { reason, message, culprit }, pods: plan.pods };
}
