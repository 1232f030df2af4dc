import type { KubeClient } from '../../kube/client.js';
import { findTrue } from '../../kube/conditions.js';
import type { Job, Pod } from '../../kube/objects.js';
import { whyFailed } from '../../run/diagnosis/failure.js';
import type { Failure, Finding } from '../../run/diagnosis/finding.js';
import { whyPodFellShort } from '../../run/diagnosis/pod-failure.js';
import { falseSuccess, INDEX_ANNOTATION } from '../../run/diagnosis/success.js';
import { whyPodWaits } from '../../run/diagnosis/waiting.js';
import { mainNameOf } from '../../run/draft.js';
import type { RunView } from '../../run/feature.js';
import { failureOf, firstDeleted, firstToFail, logReader } from './first-failure.js';

/** Looks as soon as a pod has failed: once the Job has too, it deletes the others, and their logs with them. */
export async function findFailedRank(view: RunView, client: KubeClient): Promise<number | undefined> {
  const { stage, status, job } = view;
  if (stage === 'suspended') return undefined;
  if (stage !== 'active' || !job || status.torch) return status.torch?.failedRank;

  const pods = newestOfEachRank([...view.departed.pods, ...view.pods]);
  const verdict = findTrue(job.status?.conditions, 'FailureTarget') ?? findTrue(job.status?.conditions, 'Failed');
  if (verdict?.reason === 'DeadlineExceeded') return undefined;
  const interrupted = !verdict && falseSuccess(job, view.pods);
  if (interrupted) return rankOf(interrupted.pod);
  // torchrun exits with code 1 on SIGTERM, so the pods that a suspension took can look as if they had failed.
  if (!verdict && (job.spec.suspend === true || !view.pods.some(failureOf))) return undefined;
  const pod = firstDeleted(pods) ?? (await firstToFail(pods, logReader(client))) ?? (verdict && blamedBy(job, pods));
  return pod && rankOf(pod);
}

function blamedBy(job: Job, pods: Pod[]): Pod | undefined {
  const name = pods[0] && whyFailed(job, pods, mainNameOf(pods[0])).culprit?.pod;
  return pods.find(({ metadata }) => metadata.name === name);
}

export function nameFailedRank(failure: Failure, view: RunView): Failure {
  const rank = view.status.torch?.failedRank;
  if (rank === undefined) return failure;
  const pods = newestOfEachRank(view.pods);
  const pod = pods.find((each) => rankOf(each) === rank);
  const isBlamed = pod !== undefined && pod.metadata.name === failure.culprit?.pod;
  const deletion = pod && pod === firstDeleted(pods) ? whyPodFellShort(pod, mainNameOf(pod)) : undefined;
  // It may have been stopped, with the others, before it had exited.
  const unfinished = {
    reason: failure.reason,
    message: 'the others lost their connection to it',
    culprit: pod && { pod: pod.metadata.name, container: mainNameOf(pod) },
  };
  const own = isBlamed ? failure : ((pod && failureOf(pod)) ?? deletion ?? unfinished);
  return { ...own, message: `rank ${rank} failed first: ${own.message}` };
}

/** One rank that cannot start keeps all the others waiting, though they run. */
export function nameWaitingRank(finding: Finding | undefined, { pods, cache }: RunView): Finding | undefined {
  if (!finding) return undefined;
  const [first, ...others] = pods
    .filter((pod) => whyPodWaits(pod, cache.warningOf)?.reason === finding.reason)
    .map(rankOf)
    .sort((a, b) => a - b);
  if (first === undefined) return finding;
  const who = others.length === 0 ? `rank ${first} waits` : `rank ${first} and ${others.length} more wait`;
  return { ...finding, message: `${who}: ${finding.message}` };
}

/** A rank gets a second pod only when the Job is resumed, so its older ones explain nothing. */
function newestOfEachRank(pods: readonly Pod[]): Pod[] {
  const newest = new Map<number, Pod>();
  for (const pod of pods) {
    const known = newest.get(rankOf(pod));
    if (!known || known.metadata.creationTimestamp < pod.metadata.creationTimestamp) newest.set(rankOf(pod), pod);
  }
  return [...newest.values()];
}

function rankOf(pod: Pod): number {
  return Number(pod.metadata.annotations?.[INDEX_ANNOTATION]);
}
