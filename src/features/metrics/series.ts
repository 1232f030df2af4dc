import type { MetricStatus } from '../../api/metrics.js';

type Curve = NonNullable<MetricStatus['curve']>;

/** The curves of a run share this many points, which keeps its status under 32 KiB. */
const POINTS = { run: 640, metric: 128 };
const DIGITS = 6;

export function pointsFor(metrics: number): number {
  return Math.min(POINTS.metric, Math.floor(POINTS.run / metrics));
}

/** All that is kept of a metric's values, in constant space. It can go on from what it has put in status. */
export class Series {
  count = 0;
  step = 0;
  private last = NaN;
  private min = Infinity;
  private max = -Infinity;
  private nonFiniteCount = 0;
  private curve: Curve = { steps: [], values: [] };

  constructor(
    private readonly points: number,
    from?: MetricStatus,
  ) {
    if (!from) return;
    ({ count: this.count = 0, step: this.step = 0, min: this.min = Infinity, max: this.max = -Infinity } = from);
    this.last = from.last ?? Number(from.nonFinite);
    this.nonFiniteCount = from.nonFiniteCount ?? 0;
    this.curve = structuredClone(from.curve) ?? this.curve;
  }

  add(step: number, value: number): void {
    this.count++;
    [this.step, this.last] = [step, value];
    if (!Number.isFinite(value)) {
      this.nonFiniteCount++;
      return;
    }
    this.min = Math.min(this.min, value);
    this.max = Math.max(this.max, value);
    const { steps, values } = this.curve;
    // An attempt that goes back to a checkpoint replaces the steps after it. The first point stays, if it can.
    while ((steps.at(-1) ?? -Infinity) > step || (steps.length > 1 && steps.at(-1) === step)) {
      steps.pop();
      values.pop();
    }
    steps.push(step);
    values.push(value);
    if (steps.length >= 2 * this.points) this.curve = thin(this.curve, this.points);
  }

  toStatus(source: string): MetricStatus {
    const { last, min, max, step, count, nonFiniteCount } = this;
    const { steps, values } = thin(this.curve, this.points);
    const rounded = (value: number, index: number): number =>
      index === 0 || index === values.length - 1 ? value : round(value);
    return {
      ...(Number.isFinite(last) ? { last } : { nonFinite: String(last) }),
      ...(min <= max && { min, max }),
      step,
      count,
      ...(nonFiniteCount > 0 && { nonFiniteCount }),
      source,
      curve: { steps: [...steps], values: values.map(rounded) },
    };
  }
}

function round(value: number): number {
  const rounded = Number(value.toPrecision(DIGITS));
  return Number.isFinite(rounded) ? rounded : value;
}

/**
 * Keeps the two ends, and the lowest and highest point of each span of steps, so that no spike is lost. A span is a power
 * of two wide, so that it is made of whole spans of any earlier thinning.
 */
function thin(curve: Curve, points: number): Curve {
  const { steps, values } = curve;
  if (steps.length <= points) return curve;
  const [first = 0, last = 0] = [steps[0], steps.at(-1)];
  const width = 2 ** Math.ceil(Math.log2((last - first) / (Math.floor(points / 2) - 2)));
  const spans = new Map<number, [low: number, high: number]>();
  const at = (index: number): number => values[index] ?? 0;
  for (const [index, step] of steps.entries()) {
    const key = Math.floor((step - first) / width);
    const [low, high] = spans.get(key) ?? [index, index];
    spans.set(key, [at(index) < at(low) ? index : low, at(index) > at(high) ? index : high]);
  }
  const kept = [...new Set([0, steps.length - 1, ...[...spans.values()].flat()])].sort((a, b) => a - b);
  return { steps: kept.map((index) => steps[index] ?? 0), values: kept.map(at) };
}
