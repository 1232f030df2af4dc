import type { RayStatus } from '../../api/distributed.js';
import { isDeleting, isLive } from '../../kube/objects.js';
import type { RunView } from '../../run/feature.js';
import { mainStatusOf } from '../../run/draft.js';

/** Whether there is a head to work for, and whether it is the one that the stored rosters are for. */
export type HeadState = 'absent' | 'new' | 'same';

/** A head counts from when it has a node: sooner, its workers could take the room that it needs, and then idle. */
export function headOf({ stage, pods, status }: RunView): { state: HeadState; identity: RayStatus } {
  const pod = pods.find((each) => each.spec.nodeName && isLive(each) && !isDeleting(each));
  const main = pod && mainStatusOf(pod);
  if (stage !== 'active' || !pod || main?.state?.terminated) return { state: 'absent', identity: {} };
  const restarts = main?.restartCount ?? 0;
  const isSame = status.ray?.headPod === pod.metadata.name && (status.ray.headRestarts ?? 0) === restarts;
  const identity = { headPod: pod.metadata.name, ...(restarts > 0 && { headRestarts: restarts }) };
  return { state: isSame ? 'same' : 'new', identity };
}
