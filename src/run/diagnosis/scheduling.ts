import type { Pod } from '../../kube/objects.js';
import { podCondition } from './containers.js';
import type { Finding } from './finding.js';
import { withDetail } from './text.js';

/** Why a pod has no node yet. */
export function whyUnscheduled(pod: Pod): Finding | undefined {
  const gates = pod.spec.schedulingGates?.map(({ name }) => name) ?? [];
  if (gates.length > 0) return { reason: 'Queued', message: `scheduling gates hold the pod: ${gates.join(', ')}` };

  const scheduled = podCondition(pod, 'PodScheduled');
  if (scheduled?.status !== 'False' || pod.spec.nodeName) return undefined;
  const causes = schedulerCauses(scheduled.message ?? '');

  if (causes.some((cause) => cause.includes('unbound immediate PersistentVolumeClaims'))) {
    const claims = pod.spec.volumes?.flatMap(({ persistentVolumeClaim: claim }) => claim?.claimName ?? []) ?? [];
    const which = claims.length > 0 ? `claim ${claims.map((claim) => `"${claim}"`).join(' or ')}` : 'a claim';
    return { reason: 'VolumeError', message: `${which} is not bound to a volume; check its storage class and size` };
  }
  const aboutVolumes = causes.length > 0 && causes.every((cause) => /volume/i.test(cause));
  if (aboutVolumes)
    return { reason: 'VolumeError', message: withDetail('a volume is not available', causes.join('; ')) };
  const explained = causes.map((cause) => cause + requestsFor(pod, cause));
  return { reason: 'Unschedulable', message: withDetail('no node can take the pod', explained.join('; ')) };
}

/**
 * The causes in "0/9 nodes are available: 2 Insufficient cpu, 7 node(s) were unschedulable. preemption: …".
 * Counts are dropped and the order is fixed, or every node that came or went would rewrite every waiting run.
 */
function schedulerCauses(message: string): string[] {
  const [verdict = ''] = message.replace(/^0\/\d+ nodes are available: /, '').split(/\.(?: |$)/);
  return verdict
    .split(/(?:^|, )\d+ /)
    .filter(Boolean)
    .sort();
}

/** What the pod asks for, of the resource that a cause calls insufficient. */
function requestsFor(pod: Pod, cause: string): string {
  const [, resource] = /^Insufficient (\S+)$/.exec(cause) ?? [];
  if (!resource) return '';
  const containers = [...(pod.spec.initContainers ?? []), ...pod.spec.containers];
  const requests = containers.flatMap(({ name, resources }) => {
    const amount = resources?.requests?.[resource];
    return amount ? [`"${name}" asks for ${amount}`] : [];
  });
  return requests.length > 0 ? ` (${requests.join(', ')})` : '';
}
