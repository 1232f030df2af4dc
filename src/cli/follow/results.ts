import type { ProjectRun } from '../../api/kinds.js';
import type { MetricStatus } from '../../api/metrics.js';
import type { RunStatus } from '../../api/run-status.js';
import { millis } from '../../workload/diagnosis/containers.js';
import { oneLine, printable } from '../../workload/diagnosis/messages.js';

// How a run's progress, metrics and outputs read in a terminal.

const BAR_WIDTH = 20;

/** Such as `train: 40% (40/100), 5m left, loss=0.12`. Undefined while the run has nothing to show. */
export function progressLine({ metadata, status = {} }: ProjectRun, now: number, hasBar = false): string | undefined {
  const { step, totalSteps, percent, estimatedFinishTime, summary } = status.progress ?? {};
  const filled = Math.floor(((percent ?? 0) * BAR_WIDTH) / 100);
  const bar = hasBar ? `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ` : '';
  const leftMs = millis(estimatedFinishTime) - now;
  const parts = [
    percent === undefined ? summary : `${bar}${percent}% (${short(step ?? 0)}/${totalSteps ?? ''})`,
    leftMs > 0 && `${roughly(leftMs)} left`,
    metricsOf(status)
      .map(([name, { last, nonFinite }]) => `${name}=${nonFinite ?? short(last ?? NaN)}`)
      .join(' '),
  ].filter(Boolean);
  return parts.length > 0 ? oneLine(`${metadata.name}: ${parts.join(', ')}`) : undefined;
}

/** The metrics and outputs of a run that has ended, in full. */
export function resultLines({ status = {} }: ProjectRun): string[] {
  const outputs = Object.entries(status.outputs ?? {});
  return [
    ...metricsOf(status).map(([name, metric]) => `metric ${name}: ${describeMetric(metric)}`),
    ...outputs.map(([name, value]) => `output ${name}: ${value}`),
  ].map((line) => printable(line.replaceAll('\n', '\\n')));
}

function describeMetric({ last, nonFinite, min, max, count, nonFiniteCount }: MetricStatus): string {
  const notes = [
    min !== undefined && `min ${min}, max ${max ?? min}`,
    nonFiniteCount && `${nonFiniteCount} of ${count ?? ''} values not finite`,
  ].filter(Boolean);
  return `${nonFinite ?? last ?? ''} (${notes.join('; ')})`;
}

function metricsOf({ metrics = {} }: RunStatus): [string, MetricStatus][] {
  return Object.entries(metrics);
}

function short(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(4));
}

function roughly(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const [days, hours, minutes] = [
    Math.floor(seconds / 86_400),
    Math.floor(seconds / 3600) % 24,
    Math.floor(seconds / 60) % 60,
  ];
  if (days > 0) return `${days}d${hours}h`;
  if (hours > 0) return `${hours}h${minutes}m`;
  return minutes > 0 ? `${minutes}m${seconds % 60}s` : `${seconds}s`;
}
