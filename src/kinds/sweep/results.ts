import type { MetricStatus } from '../../api/metrics.js';
import type { ActiveRun, Objective } from '../../api/sweep.js';
import type { Point } from './space.js';

// What a sweep keeps of each run. It is text, a line for each: the API server checks every item of a list at every write,
// and 2,000 objects would make each write several times as costly, and twice as large.

export type Outcome = 'Succeeded' | 'Failed' | 'StoppedEarly' | 'Cancelled';

/** One run of a sweep. */
export interface Trial {
  number: number;
  /** Absent while it is active. */
  outcome?: Outcome;
  /** Of the objective. NaN if the last value was not finite, and absent if there was none. */
  value?: number;
  point: Point;
  /** The objective at each step where it was compared with the others. */
  rungs: readonly number[];
}

const NONE = '-';

export function lineOf({ number, outcome = 'Cancelled', value, point, rungs }: Trial): string {
  return `${number} ${outcome} ${value ?? NONE} ${point.join()} ${rungs.join() || NONE}\n`;
}

/** In the order in which they ended. */
export function parseResults(text = ''): Trial[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => {
      const [number, outcome, value, point, rungs] = line.split(' ');
      return {
        number: Number(number),
        outcome: outcome as Outcome,
        value: numbersIn(value)[0],
        point: numbersIn(point),
        rungs: numbersIn(rungs),
      };
    });
}

export function trialOf({ number, point, rungs }: ActiveRun): Trial {
  return { number, point: numbersIn(point), rungs: numbersIn(rungs) };
}

function numbersIn(text = NONE): number[] {
  return text === NONE ? [] : text.split(',').map(Number);
}

/** A run that ends on NaN has diverged, however good it was before. */
export function valueOf(metric: MetricStatus | undefined, { goal, use }: Objective): number | undefined {
  if (metric?.last === undefined) return metric && NaN;
  if (use !== 'best') return metric.last;
  return goal === 'minimize' ? metric.min : metric.max;
}

/** Lower is better, and a value that is missing or NaN is the worst. */
export function lossOf(value: number | undefined, { goal }: Pick<Objective, 'goal'>): number {
  if (value === undefined || Number.isNaN(value)) return Infinity;
  return goal === 'minimize' ? value : -value;
}

/** Whether a run can be the best: only one that finished has a true result, and a model to show for it. */
export function hasResult({ outcome, value }: Trial): boolean {
  return outcome === 'Succeeded' && Number.isFinite(value);
}
