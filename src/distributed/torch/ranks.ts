import type { Pod } from '../../kube/objects.js';
import { whyFailed } from '../../run/diagnosis/failure.js';
import { mainContainerOf } from '../../run/draft.js';
import type { Failure, Finding } from '../../run/diagnosis/finding.js';
import { whyPodWaits } from '../../run/diagnosis/waiting.js';
import type { FeatureStatus, RunView } from '../../run/feature.js';
import { RANK_ANNOTATION } from './nodes.js';

export function rankStatus({ stage, job, pods }: RunView): FeatureStatus {
  const [first] = pods;
  const hasFailed = job?.status?.conditions?.some(({ type }) => type === 'FailureTarget' || type === 'Failed');
  if (stage !== 'active' || !job || !hasFailed || !first) return {};
  const pod = blamed(whyFailed(job, pods, mainContainerOf(first)?.name ?? ''), pods);
  return pod ? { torch: { failedRank: rankOf(pod) } } : {};
}

/** The diagnosis blames the pod that ended first. */
export function nameFailedRank(failure: Failure, { pods }: RunView): Failure {
  const pod = blamed(failure, pods);
  return pod ? { ...failure, message: `rank ${rankOf(pod)} failed first: ${failure.message}` } : failure;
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

function blamed({ reason, culprit }: Failure, pods: readonly Pod[]): Pod | undefined {
  return reason === 'TimedOut' ? undefined : pods.find(({ metadata }) => metadata.name === culprit?.pod);
}

function rankOf(pod: Pod): number {
  return Number(pod.metadata.annotations?.[RANK_ANNOTATION]);
}
