import { isIP } from 'node:net';
import { text } from 'node:stream/consumers';
import type { KubeClient } from '../../kube/client.js';
import type { Pod } from '../../kube/objects.js';
import { containersOf, millis } from '../../run/diagnosis/containers.js';
import type { Failure } from '../../run/diagnosis/finding.js';
import { interruptionOf } from '../../run/diagnosis/interruption.js';
import { whyPodFailed } from '../../run/diagnosis/pod-failure.js';
import { finishedByItself } from '../../run/diagnosis/success.js';
import { mainNameOf } from '../../run/draft.js';

const MOST_LOGS = 8;
const TIME_LIMIT_MS = 5_000;

/** How gloo, NCCL and the rendezvous store say that another process has gone. */
const LOST_PEER =
  /^.*(Connection (closed|reset) by (remote )?peer|ncclRemoteError|remote process exited|DistNetworkError).*$/gm;

export function failureOf(pod: Pod): Failure | undefined {
  return whyPodFailed(pod, mainNameOf(pod));
}

/**
 * The pod whose failure brought down the others. The order of exits does not tell: a rank that has lost its peer often
 * exits before that peer has cleaned up. So pods whose logs blame a peer are passed over, for that peer if they name it.
 */
export async function firstToFail(
  pods: readonly Pod[],
  logOf: (pod: Pod) => Promise<string>,
): Promise<Pod | undefined> {
  const isPlain = (pod: Pod): boolean => (failureOf(pod)?.reason ?? 'NonZeroExit') === 'NonZeroExit';
  // Times are in whole seconds. In a tie, a plain exit is more likely the effect than the cause.
  let suspects = pods
    .filter(failureOf)
    .sort((a, b) => exitTime(a) - exitTime(b) || Number(isPlain(a)) - Number(isPlain(b)));
  const cleared = new Set<Pod>();

  for (let [pod] = suspects; pod && cleared.size < MOST_LOGS; [pod] = suspects) {
    const complaints = isPlain(pod) ? (await logOf(pod)).match(LOST_PEER) : undefined;
    const addresses = complaints?.flatMap((line) => line.split(/[[\]\s<]/).filter(isIP));
    // Its own address: the first to fail was another process in the same pod.
    if (!addresses || addresses.includes(pod.status?.podIP ?? '')) return pod;
    cleared.add(pod);
    const named = pods.filter((each) => !finishedByItself(each) && addresses.includes(each.status?.podIP ?? ''));
    suspects = [...named, ...suspects].filter((suspect) => !cleared.has(suspect));
  }
  return undefined;
}

/** The pod that was deleted or evicted before any had failed, and before the Job deleted the rest. */
export function firstDeleted(pods: readonly Pod[]): Pod | undefined {
  const askedAt = (pod: Pod): number => interruptionOf(pod, mainNameOf(pod))?.at ?? Infinity;
  const firstExit = Math.min(...pods.filter((pod) => askedAt(pod) === Infinity && failureOf(pod)).map(exitTime));
  // The Job deletes the rest only once that pod has ended.
  const endedAt = (pod: Pod): number => exitTime(pod) || Number.MAX_SAFE_INTEGER;
  return pods
    .filter((pod) => askedAt(pod) < firstExit)
    .sort((a, b) => askedAt(a) - askedAt(b) || endedAt(a) - endedAt(b))[0];
}

/** Empty where a log cannot be had quickly: an ending never waits for a dead node. */
export function logReader(client: KubeClient): (pod: Pod) => Promise<string> {
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  return (pod) =>
    client
      .logs(pod.metadata, { query: { container: mainNameOf(pod), tailLines: 500, limitBytes: 2 ** 20 }, signal })
      .then(text)
      .catch(() => '');
}

function exitTime(pod: Pod): number {
  return Math.max(0, ...containersOf(pod).map(({ status }) => millis(status.state?.terminated?.finishedAt)));
}
