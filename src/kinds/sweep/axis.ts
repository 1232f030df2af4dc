import { sizeOf, snap, type Dimension, type Range } from './space.js';

/** A dimension laid along 0 to 1, so that each value has a share as large as its chance in a random search. */
export interface Axis {
  /** How many choices it has. Absent for a range, whose values have an order. */
  choices?: number;
  valueAt: (position: number) => number;
  positionOf: (value: number) => number;
  /** 0 for floats with no step. */
  shareOf: (value: number) => number;
}

export function axisOf(dimension: Dimension): Axis {
  if (!('choices' in dimension)) return rangeAxis(dimension);
  const choices = sizeOf(dimension);
  return {
    choices,
    valueAt: (position) => Math.min(choices - 1, Math.floor(position * choices)),
    positionOf: (index) => (index + 0.5) / choices,
    shareOf: () => 1 / choices,
  };
}

function rangeAxis(range: Range): Axis {
  const { min, max, step = 0 } = range;
  if (min === max) return { valueAt: () => min, positionOf: () => 0.5, shareOf: () => 1 };
  // So narrow a range is as good as linear, and the logarithms of its ends can be the same double.
  const isLog = range.isLog && max / min > 1 + 1e-6;
  // Half a step beyond each end, or the ends would get half their share. A log scale must stay clear of zero.
  const below = isLog ? Math.min(step, min) / 2 : step / 2;
  const [scale, unscale] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const low = scale(min - below);
  const length = scale(max + step / 2) - low;
  return {
    valueAt: (position) => snap(range, unscale(low + position * length)),
    positionOf: (value) => (scale(value) - low) / length,
    shareOf: (value) => (scale(value + step / 2) - scale(Math.max(min - below, value - step / 2))) / length,
  };
}
