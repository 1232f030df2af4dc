import type { RunStatus } from '../../api/run-status.js';
import { timestamp, type Pod } from '../../kube/objects.js';
import { mainStatusOf } from '../draft.js';

export type Clock = Pick<RunStatus, 'startTime' | 'runningSeconds' | 'runningSince' | 'runningUntil'>;

/** From when to when something ran. It ends at `Infinity` while it runs. */
type Span = [from: number, to: number];

/**
 * Time spent running, by the containers' own times, so that it is right after the operator has been away.
 * `runningUntil` marks what has been counted. With `endAt`, whatever still runs is taken to end then. A pod that
 * vanished unseen is taken to have run until `goneBy`.
 */
export function readClock(stored: Clock, pods: readonly Pod[], goneBy: number, endAt = Infinity): Clock {
  const counted = stored.runningUntil === undefined ? -Infinity : Date.parse(stored.runningUntil);
  const seen = pods.flatMap((pod) => spansOf(pod)).filter(([, to]) => to > counted);
  const spans = seen.map(([from, to]): Span => [Math.max(from, counted), to]);
  const since = stored.runningSince === undefined ? undefined : Date.parse(stored.runningSince);
  if (since !== undefined && !spans.some(([from]) => from <= since)) spans.push([since, Math.max(since, goneBy)]);

  const clock: Clock = {
    startTime: stored.startTime,
    runningSeconds: stored.runningSeconds,
    runningUntil: stored.runningUntil,
  };
  clock.runningSince = undefined;
  for (const [from, until] of merged(spans)) {
    const to = until === Infinity ? Math.max(from, endAt) : until;
    clock.startTime ??= timestamp(from);
    clock.runningSeconds = (clock.runningSeconds ?? 0) + (to === Infinity ? 0 : Math.floor((to - from) / 1000));
    if (to === Infinity) clock.runningSince = timestamp(from);
    else clock.runningUntil = timestamp(to);
  }
  return clock;
}

/** When the time spent running will reach the limit, if nothing stops. */
export function reachesAt({ runningSeconds, runningSince }: Clock, limitMs: number): number {
  const left = limitMs - (runningSeconds ?? 0) * 1000;
  if (runningSince !== undefined) return Date.parse(runningSince) + left;
  return runningSeconds !== undefined && left <= 0 ? -Infinity : Infinity;
}

function spansOf(pod: Pod): Span[] {
  const main = mainStatusOf(pod);
  // A pod that was lost with its node keeps saying that its containers run.
  const isUp = pod.status?.phase !== 'Failed' && pod.status?.phase !== 'Succeeded';
  // A sidecar that keeps the pod up keeps the clock going, or no timeout would ever end such a run.
  const anyRuns = isUp && pod.status?.containerStatuses?.some(({ state }) => state?.running);
  return [main?.lastState, main?.state].flatMap((state): Span[] => {
    // A container that could not be started has the epoch as its start.
    const from = Date.parse((state?.running ?? state?.terminated)?.startedAt ?? '');
    if (!(from > 0)) return [];
    if (anyRuns && state === main?.state) return [[from, Infinity]];
    const to = Date.parse(state?.terminated?.finishedAt ?? '');
    return to > 0 ? [[from, Math.max(from, to)]] : [];
  });
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const [from, to] of spans.toSorted(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else result.push([from, to]);
  }
  return result;
}
