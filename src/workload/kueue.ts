import { ROLE_LABEL } from '../api/labels.js';
import type { Cache, Watch } from '../kube/cache.js';
import { findTrue, type Condition } from '../kube/conditions.js';
import { isDeleting, type Job, type KubeObject, type Metadata, type Pod } from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';
import { isActive } from './diagnosis/containers.js';
import { oneLine, withDetail, type WaitReason } from './diagnosis/messages.js';

// Kueue keeps a Workload for each Job or pod that it queues, and only that says why it waits.

export const KUEUE_PREFIX = 'kueue.x-k8s.io/';

interface Workload extends KubeObject {
  spec: { queueName?: string; active?: boolean };
  status?: { conditions?: Condition[]; admissionChecks?: { name: string; state: string; message?: string }[] };
}

const workloads: Resource<Workload> = { apiVersion: `${KUEUE_PREFIX}v1beta2`, kind: 'Workload', plural: 'workloads' };

export const workloadWatch: Watch<Workload> = {
  resource: workloads,
  trim: ({ metadata, spec: { queueName, active }, status }) => ({
    metadata: { ...metadata, labels: undefined, annotations: undefined },
    spec: { queueName, active },
    status: {
      conditions: status?.conditions?.filter(({ type }) => type === 'QuotaReserved' || type === 'Evicted'),
      admissionChecks: status?.admissionChecks?.map(({ name, state, message }) => ({ name, state, message })),
    },
  }),
  optional: {
    versions: [workloads.apiVersion, `${KUEUE_PREFIX}v1beta1`],
    isNeededBy: ({ metadata }) => metadata.labels?.[ROLE_LABEL] !== undefined && kueueQueue(metadata) !== undefined,
  },
};

/** The queue of a Job or pod that Kueue manages. Where a namespace has a default queue, Kueue adds the label itself. */
export function kueueQueue({ labels }: Partial<Metadata>): string | undefined {
  return labels?.[`${KUEUE_PREFIX}queue-name`];
}

/** Why Kueue holds a Job back. Whether such a Job is suspended is Kueue's alone to decide. */
export function whyJobQueued(job: Job, cache: Cache): WaitReason | undefined {
  return job.spec.suspend ? whyQueued(job, 'the Job', cache) : undefined;
}

/** Why Kueue holds a pod back that has no Job, such as a viewer's or a Ray worker. */
export function whyPodQueued(pod: Pod, cache: Cache): WaitReason | undefined {
  const isGated = isActive(pod) && pod.spec.schedulingGates?.some(({ name }) => name === `${KUEUE_PREFIX}admission`);
  return isGated ? whyQueued(pod, 'the pod', cache) : undefined;
}

/** Waits in a queue count towards no time limit. */
export function isQueueWait(reason: string | undefined): boolean {
  return reason === 'Queued' || reason === 'Deactivated';
}

function whyQueued({ metadata }: KubeObject, what: string, cache: Cache): WaitReason | undefined {
  const queue = kueueQueue(metadata);
  if (queue === undefined) return undefined;
  const waiting = `waiting for Kueue to admit ${what} from queue "${queue}"`;
  const workload = cache.ownedBy(workloads, metadata.uid).findLast((each) => !isDeleting(each));
  if (!workload) return { reason: 'Queued', message: waiting };

  const { conditions, admissionChecks } = workload.status ?? {};
  const eviction = findTrue(conditions, 'Evicted');
  if (workload.spec.active === false) return whyDeactivated(workload, eviction);
  const refusal = conditions?.find(({ type, status }) => type === 'QuotaReserved' && status === 'False')?.message;
  if (refusal && /^(Local|Cluster)Queue \S* doesn't exist/.test(refusal)) {
    return {
      reason: 'QueueNotFound',
      message: `Kueue cannot admit ${what}: ${oneLine(refusal)}; create it, or use another queue`,
    };
  }
  const check = admissionChecks?.find(({ state }) => state !== 'Ready');
  const causes = [
    eviction?.message,
    // How much is lacking changes with every other Workload.
    refusal?.replace(/, \S+ more needed/g, '') ??
      (check && withDetail(`admission check "${check.name}" is ${check.state}`, check.message)),
  ];
  return { reason: 'Queued', message: withDetail(waiting, [...new Set(causes)].filter(Boolean).join('; ')) };
}

/** By hand, it is how a queued Job is paused. When Kueue does it, it has given up on the Job. */
function whyDeactivated({ metadata: { name } }: Workload, eviction: Condition | undefined): WaitReason {
  const [, cause] = /^(?:DeactivatedDueTo|InactiveWorkload)(.+)/.exec(eviction?.reason ?? '') ?? [];
  if (cause === undefined) {
    return {
      reason: 'Deactivated',
      message: `Kueue's Workload "${name}" is deactivated: set its spec.active to true to go on`,
    };
  }
  const message = withDetail(`Kueue gave up on Workload "${name}"`, eviction?.message);
  return { reason: cause === 'MaximumExecutionTimeExceeded' ? 'TimedOut' : 'Deactivated', message, fatal: true };
}
