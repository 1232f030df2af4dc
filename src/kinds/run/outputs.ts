import type { Pod } from '../../kube/objects.js';
import { newestFirst } from '../../workload/diagnosis/containers.js';
import { interruptionOf } from '../../workload/diagnosis/interruption.js';
import { rankOfPod } from '../../workload/logs/pods.js';
import { messageLimitOf, parseOutputs } from '../../workload/outputs.js';
import { mainNameOf, mainStatusOf } from '../../workload/pod.js';
import { knownPodsOf, type Attempt } from './attempt.js';

/** The outputs of an attempt that succeeded, or a warning of why it has none. */
export function outputsOf(attempt: Attempt): { outputs?: Record<string, string>; warning?: string } {
  const pod = podWithOutputs(knownPodsOf(attempt));
  if (!pod) return {};
  const read = parseOutputs(messageOf(pod), messageLimitOf(pod));
  return 'values' in read ? { outputs: read.values } : { warning: `outputs: none were kept, since ${read.fault}` };
}

/** Of the programs that finished and wrote any, that of the lowest rank. */
export function podWithOutputs(pods: readonly Pod[]): Pod | undefined {
  const written = pods.filter((pod) => messageOf(pod).trim() !== '' && !interruptionOf(pod, mainNameOf(pod)));
  return newestFirst(written).sort((a, b) => rankOfPod(a) - rankOfPod(b))[0];
}

function messageOf(pod: Pod): string {
  const { exitCode, message = '' } = mainStatusOf(pod)?.state?.terminated ?? {};
  return exitCode === 0 && pod.status?.phase !== 'Failed' ? message : '';
}
