import { hasEnded, projectRuns, type ProjectRun } from '../api/kinds.js';
import type { RunStatus } from '../api/run-status.js';
import type { KubeClient } from '../kube/client.js';
import { messageOf } from '../kube/errors.js';
import type { Log } from '../kube/log.js';
import { timestamp, type Manifest } from '../kube/objects.js';
import { events } from '../kube/resources.js';
import { childName } from './children.js';

export interface RunMetrics {
  runStarted(seconds: number): void;
  runEnded(phase: string, reason: string, seconds: number | undefined): void;
}

const EVENT_TIMEOUT_MS = 3_000;

/** Tells the log, the metrics and the cluster of a status that has just been stored. */
export async function announce(
  run: ProjectRun,
  next: RunStatus,
  { client, log, metrics }: { client: KubeClient; log: Log; metrics: RunMetrics },
): Promise<void> {
  const { namespace, name, creationTimestamp } = run.metadata;
  const { phase = 'Pending', reason = '', message = '' } = next;
  const before = run.status ?? {};
  if (phase !== before.phase || reason !== before.reason) log.info(message, { namespace, name, phase, reason });

  const news: Manifest[] = [];
  if (next.startTime !== undefined && before.startTime === undefined) {
    metrics.runStarted(Math.max(0, Date.parse(next.startTime) - Date.parse(creationTimestamp)) / 1000);
    news.push(
      eventOf(run, 'started', { type: 'Normal', reason: 'Started', message: `Job "${next.jobName ?? ''}" is running` }),
    );
  }
  if (hasEnded(phase) && !hasEnded(before.phase)) {
    metrics.runEnded(phase, reason, next.runningSeconds);
    news.push(eventOf(run, 'ended', { type: phase === 'Failed' ? 'Warning' : 'Normal', reason, message }));
  }
  for (const event of news) {
    // As everywhere in Kubernetes, an Event is a courtesy: status is the record.
    await client.create(events, event, { timeoutMs: EVENT_TIMEOUT_MS }).catch((error: unknown) => {
      log.warn(`cannot record an event: ${messageOf(error)}`, { namespace, name });
    });
  }
}

function eventOf(run: ProjectRun, occasion: string, news: { type: string; reason: string; message: string }): Manifest {
  const { namespace, name, uid } = run.metadata;
  const now = timestamp(Date.now());
  return {
    metadata: { namespace, name: childName(run, occasion) },
    involvedObject: { apiVersion: projectRuns.apiVersion, kind: projectRuns.kind, namespace, name, uid },
    ...news,
    source: { component: 'projectrun-operator' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
}
