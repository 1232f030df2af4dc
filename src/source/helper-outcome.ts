import type { Cache } from '../kube/cache.js';
import type { Job, Pod } from '../kube/objects.js';
import { pods as podResource } from '../kube/resources.js';
import { containersOf, millis, newestFirst } from '../run/diagnosis/containers.js';
import type { Failure, Finding } from '../run/diagnosis/finding.js';
import { disruptionOf, interruptionOf, withStopEvent } from '../run/diagnosis/interruption.js';
import { whyPodFailed } from '../run/diagnosis/pod-failure.js';
import { oneLine, printable } from '../run/diagnosis/text.js';
import { whyWaiting } from '../run/diagnosis/waiting.js';
import { FETCHER } from '../run/resources.js';

/** How long the cache of pods may trail that of Jobs before a pod counts as gone. */
const POD_LAG_MS = 10_000;

export type Outcome =
  /** `report` is the container's termination message, which is as untrusted as the code that it handled. */
  | { state: 'done'; report: string; pod: Pod }
  | { state: 'failed'; failure: Failure }
  /** The Job has ended and no pod is left to say how: the work must be done again. */
  | { state: 'lost' }
  /** `eviction` tells of an earlier pod, for as long as that is there to see. */
  | { state: 'working'; finding?: Finding; eviction?: string; wakeAt?: number };

/** What has become of a helper Job. It goes by the container, so it waits for neither the Job nor injected sidecars. */
export function outcomeOf(job: Job, container: string, cache: Cache, now: number): Outcome {
  const own = cache.ownedBy(podResource, job.metadata.uid);
  const pods = newestFirst(own.map((pod) => withStopEvent(pod, cache.warningOf(pod.metadata.uid))));
  for (const pod of pods) {
    const exit = exitOf(pod, container);
    if (exit?.exitCode !== 0 || interruptionOf(pod, container)) continue;
    return { state: 'done', report: exit.message?.trim() ?? '', pod };
  }
  const verdict = job.status?.conditions?.find(
    ({ type, status }) => status === 'True' && (type === 'Complete' || type === 'Failed'),
  );
  const failure = pods.map((pod) => lastingFailure(pod, container)).find(Boolean);
  if (failure) return { state: 'failed', failure: withLastWords(failure, pods) };
  const eviction = pods
    .map((pod) => interruptionOf(pod, container))
    .find((each) => each?.reason === 'Evicted')?.message;
  if (verdict) {
    const wakeAt = millis(verdict.lastTransitionTime) + POD_LAG_MS;
    return now >= wakeAt ? { state: 'lost' } : { state: 'working', eviction, wakeAt };
  }
  const finding = whyWaiting(job.metadata.uid, pods, cache.warningOf);
  if (finding?.fatal) return { state: 'failed', failure: { reason: finding.reason, message: finding.message } };
  return { state: 'working', eviction, finding: finding?.reason === 'Starting' ? undefined : finding };
}

/** Adds to what a run waits for whatever is holding its helper up. */
export function whileWorking(hold: Finding, { finding, eviction }: Outcome & { state: 'working' }): Finding {
  const again = eviction === undefined ? '' : `, again since ${eviction}`;
  const cause = finding ? `: ${finding.message}` : '';
  return { reason: finding?.reason ?? hold.reason, message: hold.message + again + cause };
}

/** A pod that the cluster takes away is made again. One that is evicted for its own limit would only pass it again. */
function lastingFailure(pod: Pod, container: string): Failure | undefined {
  const failure = whyPodFailed(pod, container);
  if (failure?.reason !== 'Evicted') return failure;
  if (disruptionOf(pod)) return undefined;
  const field = container === FETCHER ? `the init container ${FETCHER} of jobTemplate` : 'build.podTemplate';
  return { ...failure, message: `${failure.message.replace(/[.\s]+$/, '')}; allow it more in ${field}` };
}

/** Puts what a tool said last in place of its exit code. Our scripts end on the cause, so the last line leads. */
export function withLastWords(failure: Failure, pods: readonly Pod[]): Failure {
  const { culprit } = failure;
  const pod = pods.find(({ metadata }) => metadata.name === culprit?.pod);
  const said = failure.reason === 'NonZeroExit' && pod && culprit && exitOf(pod, culprit.container)?.message;
  const lines = printable(said || '')
    .split('\n')
    .filter((line) => line.trim());
  const last = lines.pop();
  if (!last) return failure;
  const before = lines.slice(-3).join(' | ');
  return { ...failure, message: before ? `${oneLine(last)} (from the log: ${oneLine(before)})` : oneLine(last) };
}

function exitOf(pod: Pod, container: string): { exitCode: number; message?: string } | undefined {
  const status = containersOf(pod).find(({ spec }) => spec.name === container)?.status;
  return status?.state?.terminated ?? status?.lastState?.terminated;
}
