import { hasEnded } from '../api/kinds.js';
import { ROLE_LABEL } from '../api/labels.js';
import { pods } from '../kube/resources.js';
import type { TrackingSettings } from './settings.js';
import type { TrackedView } from './subject.js';

/** When a run that is being deleted stops waiting, for its pods to end and for MLflow to come back. */
export function deletionDeadline({ run }: TrackedView, settings: TrackingSettings): number {
  return timeoutAfter(run.metadata.deletionTimestamp, settings);
}

/**
 * Until when MLflow must wait for the run's pods, if it must. MLflow's client sets a status as the program exits,
 * which would overwrite ours: Ray's workers outlive the Job's verdict, and pods outlive Kueue's eviction.
 */
export function podsDeadline(view: TrackedView, settings: TrackingSettings): number | undefined {
  const { run, status, cache, now } = view;
  if (!hasEnded(status.phase) && status.reason !== 'Queued') return undefined;
  const isExiting = cache
    .ownedBy(pods, run.metadata.uid)
    .filter((pod) => ['main', 'worker'].includes(pod.metadata.labels?.[ROLE_LABEL] ?? ''))
    .some((pod) => pod.status?.phase === 'Running');
  const deadline = Math.min(timeoutAfter(status.finishTime, settings), deletionDeadline(view, settings));
  return isExiting && now < deadline ? deadline : undefined;
}

function timeoutAfter(time: string | undefined, settings: TrackingSettings): number {
  return time === undefined ? Infinity : Date.parse(time) + settings.deletionTimeoutMs;
}
