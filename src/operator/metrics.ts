import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/** What is read at scrape time, so that keeping it current costs nothing between scrapes. */
interface MetricSources {
  runs(): Iterable<{ metadata: { namespace?: string }; status?: { phase?: string; reason?: string } }>;
  queueDepths(): Record<string, number>;
  /** True too when there is no election. */
  isLeader(): boolean;
}

export interface Metrics {
  registry: Registry;
  /** `seconds` is from the run's creation to its first running pod. */
  runStarted(seconds: number): void;
  /** `seconds` is the time spent running, or undefined for a run that never started. */
  runEnded(phase: string, reason: string, seconds: number | undefined): void;
  queueDelay(queue: string, seconds: number): void;
  reconciled(queue: string, seconds: number, failed: boolean): void;
  /** `code` is the HTTP status, or 0 when no reply came. */
  apiRequest(verb: string, resource: string, code: number): void;
  /** `cause` is one of a few fixed words, never an error's text. */
  watchRestarted(resource: string, cause: string): void;
}

const controllerBuckets = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];
const startBuckets = [1, 2, 5, 10, 30, 60, 120, 300, 900, 3600, 14_400, 86_400];
const durationBuckets = [1, 10, 60, 300, 900, 3600, 14_400, 43_200, 86_400, 259_200, 604_800];

// A series that is born at 1 shows no increase, so the usual endings start at 0.
const usualEndings = {
  Succeeded: ['Completed'],
  Cancelled: ['Cancelled'],
  Failed: [
    ...['InvalidSpec', 'NonZeroExit', 'OOMKilled', 'Evicted', 'StartError', 'TimedOut', 'StartTimedOut'],
    ...['PodDeleted', 'ProbeFailed', 'JobDeleted', 'SourceFailed', 'BuildFailed', 'TrackingNotConfigured'],
  ],
};

const maxReasons = 64;

/** Reasons are an open set. The first few keep their names as labels, and any more share one. */
function reasonLabels(): (reason: string) => string {
  const seen = new Set<string>();
  return (reason) => {
    if (seen.size < maxReasons) seen.add(reason);
    return seen.has(reason) ? reason : 'Other';
  };
}

export function createMetrics(sources: MetricSources): Metrics {
  const registry = new Registry();
  const reasonLabel = reasonLabels();
  const counter = (name: string, help: string, labelNames: string[]): Counter =>
    new Counter({ name: `projectrun_${name}_total`, help, labelNames, registers: [registry] });
  const histogram = (name: string, help: string, labelNames: string[], buckets: number[]): Histogram =>
    new Histogram({ name: `projectrun_${name}_seconds`, help, labelNames, buckets, registers: [registry] });

  const ended = counter('runs_ended', 'Runs that ended.', ['phase', 'reason']);
  const errors = counter('reconcile_errors', 'Reconciles that failed and will be retried.', ['queue']);
  const requests = counter('api_requests', 'Requests to the API server. Code 0: no reply.', [
    'verb',
    'resource',
    'code',
  ]);
  const restarts = counter('watch_restarts', 'Watches that were opened again.', ['resource', 'cause']);
  const start = histogram('run_start', 'Time from the creation of a run to its first running pod.', [], startBuckets);
  const duration = histogram('run_duration', 'Time that ended runs spent running.', ['phase'], durationBuckets);
  const delay = histogram('queue_delay', 'Time that due work waited for its turn.', ['queue'], controllerBuckets);
  const reconcile = histogram('reconcile_duration', 'Time that one reconcile took.', ['queue'], controllerBuckets);

  for (const [phase, reasons] of Object.entries(usualEndings)) {
    duration.zero({ phase });
    for (const reason of reasons) ended.inc({ phase, reason: reasonLabel(reason) }, 0);
  }
  registerScraped(registry, sources, reasonLabel);

  return {
    registry,
    runStarted: (seconds) => start.observe(seconds),
    runEnded(phase, reason, seconds) {
      ended.inc({ phase, reason: reasonLabel(reason) });
      if (seconds !== undefined) duration.observe({ phase }, seconds);
    },
    queueDelay: (queue, seconds) => delay.observe({ queue }, seconds),
    reconciled(queue, seconds, failed) {
      reconcile.observe({ queue }, seconds);
      errors.inc({ queue }, Number(failed));
    },
    apiRequest: (verb, resource, code) => requests.inc({ verb, resource, code }),
    watchRestarted: (resource, cause) => restarts.inc({ resource, cause }),
  };
}

function registerScraped(registry: Registry, sources: MetricSources, reasonLabel: (reason: string) => string): void {
  function scraped(name: string, help: string, labelNames: string[], fill: (metric: Counter | Gauge) => void): void {
    const Metric = name.endsWith('_total') ? Counter : Gauge;
    const collect = (): void => {
      metric.reset();
      fill(metric);
    };
    const metric = new Metric({ name, help, labelNames, collect, registers: [registry] });
  }
  // A standby has the same runs in its cache. It stays silent so that a plain sum() is right.
  const runs = (): ReturnType<MetricSources['runs']> => (sources.isLeader() ? sources.runs() : []);

  scraped('projectrun_runs', 'Runs that exist, as the leader sees them.', ['namespace', 'phase'], (metric) => {
    for (const { metadata, status } of runs()) {
      metric.inc({ namespace: metadata.namespace, phase: status?.phase ?? 'Pending' });
    }
  });
  scraped('projectrun_pending_runs', 'Pending runs, by what they wait for.', ['reason'], (metric) => {
    for (const { status: { phase = 'Pending', reason = 'Starting' } = {} } of runs()) {
      if (phase === 'Pending') metric.inc({ reason: reasonLabel(reason) });
    }
  });
  scraped('projectrun_queue_depth', 'Work that is due and waits for its turn.', ['queue'], (metric) => {
    for (const [queue, depth] of Object.entries(sources.queueDepths())) metric.inc({ queue }, depth);
  });
  scraped('projectrun_leader', '1 on the replica that acts, 0 on a standby.', [], (metric) => {
    metric.inc(Number(sources.isLeader()));
  });

  // prom-client's default set wakes an idle process every 10 ms, and has names that promtool refuses.
  scraped('process_cpu_seconds_total', 'User and system CPU time spent.', [], (metric) => {
    const { user, system } = process.cpuUsage();
    metric.inc((user + system) / 1e6);
  });
  scraped('process_resident_memory_bytes', 'Resident memory.', [], (metric) => {
    metric.inc(process.memoryUsage.rss());
  });
  scraped('process_start_time_seconds', 'When the process started, since the Unix epoch.', [], (metric) => {
    metric.inc(Math.round(performance.timeOrigin / 1000));
  });
}
