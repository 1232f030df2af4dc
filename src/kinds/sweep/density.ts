import type { Axis } from './axis.js';
import { normal, weighted, type Random } from './random.js';
import type { Point } from './space.js';

// A Parzen estimator: a kernel around each point, over all axes at once so that it sees how parameters interact, and
// a flat one so that no place is ruled out.

export interface Density {
  draw: (random: Random) => Point;
  /** The logarithm of how much likelier the point is than in a random search. */
  logAt: (point: Point) => number;
}

export interface Shape {
  /** The standard deviation of a kernel, as a share of a range. */
  width: number;
  /** The chance that a kernel picks a choice at random, and not its own. */
  stray: number;
}

/** The least width of a kernel, in steps. A much narrower one would never leave its own value, in a range that has few. */
const LEAST_STEPS = 0.5;

/** `weights` has one for each point, relative to the flat kernel's 1. */
export function densityOf(axes: Axis[], points: readonly Point[], weights: readonly number[], shape: Shape): Density {
  const total = weights.reduce((a, b) => a + b, 1);
  const shares = [...weights, 1].map((weight) => weight / total);
  const parts = axes.map((axis, index) => {
    const values = points.map((point) => point[index] ?? 0);
    return axis.choices === undefined ? rangeKernels(axis, values, shape) : choiceKernels(axis, values, shape);
  });
  const logShares = shares.map(Math.log);
  return {
    draw(random) {
      const kernel = weighted(random, shares);
      return kernel === points.length
        ? axes.map((axis) => axis.valueAt(random()))
        : parts.map((part) => part.draw(kernel, random));
    },
    logAt(point) {
      const logs = logShares.slice();
      parts.forEach((part, index) => part.addLogs(logs, point[index] ?? 0));
      // With many axes, a product of densities is out of a double's range.
      const largest = Math.max(...logs);
      return largest + Math.log(logs.reduce((sum, log) => sum + Math.exp(log - largest), 0));
    },
  };
}

/** The points' kernels along one axis. */
interface Kernels {
  draw: (kernel: number, random: Random) => number;
  /** Adds the logarithm of each kernel's density at a value to its item of `logs`. */
  addLogs: (logs: number[], value: number) => void;
}

function choiceKernels({ choices = 1, valueAt }: Axis, values: number[], { stray }: Shape): Kernels {
  const [same, other] = [Math.log(stray + (1 - stray) * choices), Math.log(stray)];
  return {
    draw: (kernel, random) => (random() < stray ? valueAt(random()) : (values[kernel] ?? 0)),
    addLogs(logs, value) {
      for (let kernel = 0; kernel < values.length; kernel++)
        logs[kernel] = (logs[kernel] ?? 0) + (values[kernel] === value ? same : other);
    },
  };
}

/** Normal distributions, cut off at the ends of the range. */
function rangeKernels({ valueAt, positionOf, shareOf }: Axis, values: number[], shape: Shape): Kernels {
  const centres = values.map(positionOf);
  const widths = values.map((value) => Math.max(shape.width, LEAST_STEPS * shareOf(value)));
  const peaks = centres.map((centre, kernel) => {
    const width = widths[kernel] ?? 1;
    const inside = shareBelow((1 - centre) / width) - shareBelow(-centre / width);
    return -Math.log(Math.sqrt(2 * Math.PI) * width * inside);
  });
  return {
    draw(kernel, random) {
      let position: number;
      do position = (centres[kernel] ?? 0) + (widths[kernel] ?? 1) * normal(random);
      while (position < 0 || position > 1);
      return valueAt(position);
    },
    addLogs(logs, value) {
      const position = positionOf(value);
      for (let kernel = 0; kernel < centres.length; kernel++) {
        const distance = (position - (centres[kernel] ?? 0)) / (widths[kernel] ?? 1);
        logs[kernel] = (logs[kernel] ?? 0) + (peaks[kernel] ?? 0) - (distance * distance) / 2;
      }
    },
  };
}

/** The standard normal distribution function, to within 0.01. */
function shareBelow(x: number): number {
  return 1 / (1 + Math.exp(-1.702 * x));
}
