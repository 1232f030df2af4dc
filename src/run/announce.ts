import { hasEnded, projectRuns, type ProjectRun } from '../api/kinds.js';
import type { RunStatus } from '../api/run-status.js';
import type { Log } from '../kube/log.js';
import { timestamp, type Manifest } from '../kube/objects.js';
import type { Recorder } from '../kube/recorder.js';
import { childName } from './children.js';

interface RunMetrics {
  runStarted(seconds: number): void;
  runEnded(phase: string, reason: string, seconds: number | undefined): void;
}

/**
 * Tells the log, the metrics and the cluster of a change of status. It is called when the cache sees the change,
 * and not after the write, whose reply may be lost.
 */
export function announce(
  run: ProjectRun,
  next: RunStatus,
  { recorder, log, metrics }: { recorder: Recorder; log: Log; metrics: RunMetrics },
): void {
  const { namespace, name, creationTimestamp } = run.metadata;
  const { phase = 'Pending', reason = '', message = '' } = next;
  const before = run.status ?? {};
  if (next.phase === undefined) return;
  if (phase !== before.phase || reason !== before.reason) {
    log[reason === 'Starting' ? 'debug' : 'info'](message, { namespace, name, phase, reason });
  }

  if (next.startTime !== undefined && before.startTime === undefined) {
    metrics.runStarted(Math.max(0, Date.parse(next.startTime) - Date.parse(creationTimestamp)) / 1000);
    recorder.record(
      eventOf(run, 'started', { type: 'Normal', reason: 'Started', message: `Job "${next.jobName ?? ''}" is running` }),
    );
  }
  if (hasEnded(phase) && !hasEnded(before.phase)) {
    metrics.runEnded(phase, reason, next.runningSeconds);
    recorder.record(eventOf(run, 'ended', { type: phase === 'Failed' ? 'Warning' : 'Normal', reason, message }));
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
