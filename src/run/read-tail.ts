import type { KubeClient } from '../kube/client.js';
import type { Failure } from './diagnosis/finding.js';
import { cleanTail, rawTailBytes } from './diagnosis/log-tail.js';

const TIME_LIMIT_MS = 5_000;
const LINES = 200;
/** The kubelet says this in place of the log, with status 200. */
const NO_LOG = /^(unable to retrieve container logs for|failed to try resolving symlinks in path) /;

/** The end of a container's log, if it can be had quickly. An ending never waits for a dead node. */
export async function readTail(
  client: KubeClient,
  namespace: string,
  { pod, container, previous }: NonNullable<Failure['culprit']>,
): Promise<string | undefined> {
  // `limitBytes` would keep the beginning.
  const options = { query: { container, previous, tailLines: LINES }, signal: AbortSignal.timeout(TIME_LIMIT_MS) };
  let kept = Buffer.alloc(0);
  try {
    for await (const chunk of (await client.logs({ namespace, name: pod }, options)) as AsyncIterable<Buffer>) {
      kept = Buffer.concat([kept.subarray(-rawTailBytes), chunk]);
    }
  } catch {
    return undefined;
  }
  const tail = cleanTail(kept);
  return NO_LOG.test(tail) ? undefined : tail;
}
