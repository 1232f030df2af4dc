import type { KubeEvent, Pod } from '../../kube/objects.js';
import { containersOf, isActive, millis } from './containers.js';
import type { Finding, WarningOf } from './finding.js';
import { whyRefused } from './refusal.js';
import { whyUnscheduled } from './scheduling.js';
import { eventText, whyContainerWaits, whyInitWaits, whySetupWaits } from './startup.js';
import { withDetail } from './text.js';

/** Why a pod has not started, if it is more than the moment that every pod needs. */
export function whyPodWaits(pod: Pod, warningOf: WarningOf): Finding | undefined {
  if (!isActive(pod)) return undefined;
  return (
    whyUnscheduled(pod) ??
    mostTelling(containersOf(pod).map(whyContainerWaits)) ??
    whySetupWaits(pod, warningOf(pod.metadata.uid)) ??
    whyInitWaits(pod)
  );
}

/** Why a Job or a ReplicaSet waits: for one of its pods, or because it may not create one. */
export function whyWaiting(ownerUid: string, pods: readonly Pod[], warningOf: WarningOf): Finding | undefined {
  // By name, so that the answer does not depend on the order of a cache.
  const live = pods.filter(isActive).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  return mostTelling([...live.map((pod) => whyPodWaits(pod, warningOf)), whyNoPod(warningOf(ownerUid), pods)]);
}

function mostTelling(candidates: (Finding | undefined)[]): Finding | undefined {
  const findings = candidates.filter((finding) => finding !== undefined);
  return findings.find(({ fatal }) => fatal) ?? findings.find(({ reason }) => reason !== 'Starting') ?? findings[0];
}

function whyNoPod(warning: KubeEvent | undefined, pods: readonly Pod[]): Finding | undefined {
  if (warning?.reason !== 'FailedCreate') return undefined;
  const refusedAt = millis(warning.series?.lastObservedTime ?? warning.lastTimestamp ?? warning.eventTime);
  const hasCleared = pods.some((pod) => millis(pod.metadata.creationTimestamp) >= refusedAt);
  return hasCleared ? undefined : whyPodRefused(eventText(warning).replace(/^Error creating: /, ''));
}

/** Explains a controller's failure to create a pod, given the API server's answer. */
export function whyPodRefused(answer: string): Finding {
  const [, invalid] = /^Pod "[^"]*" is invalid: (.*)/s.exec(answer) ?? [];
  if (invalid === undefined) {
    return whyRefused(answer) ?? { reason: 'Starting', message: withDetail('the pod cannot be created', answer) };
  }
  // A pod is checked more strictly than its template. Most such faults come of a LimitRange or a webhook, and can clear.
  const message = withDetail('the pod is not valid', invalid);
  return /\.image: (Invalid|Required) value/.test(invalid)
    ? { reason: 'InvalidSpec', message, fatal: true }
    : { reason: 'ConfigError', message };
}
