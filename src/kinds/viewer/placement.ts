import { ROLE_LABEL } from '../../api/labels.js';
import { isDeleting, isLive, type Claim, type Pod, type PodSpec } from '../../kube/objects.js';
import { millis } from '../../workload/diagnosis/containers.js';
import type { WaitReason } from '../../workload/diagnosis/messages.js';
import { VIEWER_ROLE, VIEWER_UID_LABEL } from './spec.js';

export interface Placement {
  /** Why the viewer must have no pod for now. */
  waitingFor?: WaitReason;
  /** The node that it must be on, and what it takes to be let on. */
  node?: string;
  tolerations?: PodSpec['tolerations'];
}

interface ClaimUse {
  claim: Claim;
  /** The pods of runs and viewers that mount the claim. */
  users: readonly Pod[];
  viewerUid: string;
  /** Whether runs asked for the viewer. */
  forRuns: boolean;
  /** The node that its Deployment names now. */
  pinnedTo?: string;
}

/** Where a viewer can mount a claim without keeping it from a run. The run always goes first. */
export function placeViewer({ claim, users, viewerUid, forRuns, pinnedTo }: ClaimUse): Placement {
  const modes = claim.spec?.accessModes ?? [];
  const waiting = (why: string): Placement => ({
    waitingFor: { reason: 'WaitingForClaim', message: `claim "${claim.metadata.name}" ${why}` },
  });
  // A volume is often made where its first pod is, which for the viewer could be a zone without GPUs.
  if (forRuns && claim.status?.phase === 'Pending') return waiting('is not bound yet; a run must use it first');
  const holders = users.filter((pod) => isLive(pod) && (isOfRun(pod) || !isDeleting(pod)));
  if (modes.includes('ReadWriteOncePod')) {
    return holders.some(isOfRun) ? waiting('is ReadWriteOncePod, and a run needs it') : {};
  }
  if (modes.includes('ReadWriteMany') || !modes.includes('ReadWriteOnce')) return {};

  const scheduled = holders.filter((pod) => pod.spec.nodeName);
  const own = scheduled.find((pod) => pod.metadata.labels?.[VIEWER_UID_LABEL] === viewerUid);
  const isHere = (pod: Pod): boolean => pod.spec.nodeName === own?.spec.nodeName;
  const rank = (pod: Pod): number =>
    4 * Number(isOfRun(pod)) + 2 * Number(pod.status?.phase === 'Running') + Number(isHere(pod));
  const [holder] = scheduled.sort(
    (a, b) => rank(b) - rank(a) || millis(a.metadata.creationTimestamp) - millis(b.metadata.creationTimestamp),
  );
  // Any change of the pin restarts TensorBoard, so a viewer that is in the right place keeps what it has.
  if (!holder || (isHere(holder) && pinnedTo !== holder.spec.nodeName)) return {};
  return { node: holder.spec.nodeName, tolerations: holder.spec.tolerations };
}

function isOfRun(pod: Pod): boolean {
  return pod.metadata.labels?.[ROLE_LABEL] !== VIEWER_ROLE;
}

/** By affinity and not `nodeName`, so that the scheduler still checks for room. It replaces the template's own. */
export function pinned(pod: PodSpec, { node, tolerations = [] }: Placement): PodSpec {
  if (!node) return pod;
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  return {
    ...pod,
    nodeSelector: undefined,
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    tolerations: [...(pod.tolerations ?? []), ...tolerations],
  };
}
