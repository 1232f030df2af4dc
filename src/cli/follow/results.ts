import type { ProjectRun } from '../../api/kinds.js';
import type { MetricStatus } from '../../api/metrics.js';
import type { RunStatus } from '../../api/run-status.js';
import { millis } from '../../workload/diagnosis/containers.js';
import { oneLine, printable } from '../../workload/diagnosis/messages.js';
import { latestOf, roughly, short } from '../show/format.js';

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
      .map(([name, metric]) => `${name}=${latestOf(metric)}`)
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
