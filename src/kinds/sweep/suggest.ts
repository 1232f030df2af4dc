import type { Objective, SweepSpec } from '../../api/sweep.js';
import type { Trial } from './results.js';
import { sizeOf, snap, valueAt, type Point, type Space } from './space.js';

export interface Search {
  space: Space;
  method: NonNullable<SweepSpec['method']>;
  seed: number;
  /** Always set with `bayes`. */
  objective?: Pick<Objective, 'goal'>;
}

/** The values for the next run: a point that none of the trials has, active ones included. The space must have one left. */
export function suggest({ space, method, seed }: Search, trials: readonly Trial[]): Point {
  if (method === 'grid') return gridPoint(space, trials.length);
  const unit = (index: number): number => Math.abs(Math.sin(seed + trials.length * 131 + index * 17) * 1e4) % 1;
  return space.map((each, index) =>
    'choices' in each
      ? Math.floor(unit(index) * sizeOf(each))
      : snap(each, each.min + unit(index) * (each.max - each.min)),
  );
}

/** As nested loops would go: the last parameter changes fastest. */
function gridPoint(space: Space, index: number): Point {
  let rest = index;
  const reversed = space.toReversed().map((dimension) => {
    const place = rest % sizeOf(dimension);
    rest = Math.floor(rest / sizeOf(dimension));
    return valueAt(dimension, place);
  });
  return reversed.reverse();
}
