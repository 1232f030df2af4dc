import type { ParameterSpec } from '../../../src/api/sweep.js';

// Standard test functions, less their least value, so that 0 is the best. run_optuna.py has the same ones.

export interface Problem {
  name: string;
  about: string;
  parameters: Record<string, ParameterSpec>;
  loss: (x: number[]) => number;
}

const { cos, exp, log2, log10, sin, sqrt, E, PI } = Math;
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const times = (count: number, spec: ParameterSpec) => Array.from({ length: count }, () => spec);
const named = (specs: ParameterSpec[]) => Object.fromEntries(specs.map((spec, index) => [`x${index}`, spec]));

const HARTMANN = [
  { depth: 1, widths: [10, 3, 17, 3.5, 1.7, 8], centre: [1312, 1696, 5569, 124, 8283, 5886] },
  { depth: 1.2, widths: [0.05, 10, 17, 0.1, 8, 14], centre: [2329, 4135, 8307, 3736, 1004, 9991] },
  { depth: 3, widths: [3, 3.5, 1.7, 10, 17, 8], centre: [2348, 1451, 3522, 2883, 3047, 6650] },
  { depth: 3.2, widths: [17, 8, 0.05, 10, 0.1, 14], centre: [4047, 8828, 8732, 5743, 1091, 381] },
];

function levy(x: number[]) {
  const w = x.map((each) => 1 + (each - 1) / 4);
  const last = w.at(-1)!;
  const middle = w.slice(0, -1).map((each) => (each - 1) ** 2 * (1 + 10 * sin(PI * each + 1) ** 2));
  return sin(PI * w[0]!) ** 2 + sum(middle) + (last - 1) ** 2 * (1 + sin(2 * PI * last) ** 2);
}

export const PROBLEMS: Problem[] = [
  {
    name: 'Branin',
    about: '2 floats',
    parameters: named([
      { min: -5, max: 10 },
      { min: 0, max: 15 },
    ]),
    loss: ([a = 0, b = 0]) =>
      (b - (5.1 * a ** 2) / (4 * PI ** 2) + (5 * a) / PI - 6) ** 2 + 10 * (1 - 1 / (8 * PI)) * cos(a) + 10 - 0.397887,
  },
  {
    name: 'Hartmann',
    about: '6 floats',
    parameters: named(times(6, { min: 0, max: 1 })),
    loss: (x) =>
      3.32237 -
      sum(
        HARTMANN.map(
          ({ depth, widths, centre }) => depth * exp(-sum(x.map((v, i) => widths[i]! * (v - centre[i]! / 1e4) ** 2))),
        ),
      ),
  },
  {
    name: 'Rosenbrock',
    about: '4 floats',
    parameters: named(times(4, { min: -5, max: 10 })),
    loss: (x) => sum(x.slice(1).map((next, i) => 100 * (next - x[i]! ** 2) ** 2 + (1 - x[i]!) ** 2)),
  },
  {
    name: 'Ackley',
    about: '5 ints',
    parameters: named(times(5, { min: -15, max: 30, type: 'int' })),
    loss: (x) =>
      20 -
      20 * exp(-0.2 * sqrt(sum(x.map((v) => v ** 2)) / x.length)) +
      (E - exp(sum(x.map((v) => cos(2 * PI * v))) / x.length)),
  },
  {
    name: 'Levy',
    about: '3 log floats, 1 log int',
    parameters: named([
      ...times(3, { min: 1e-10, max: 1e10, scale: 'log' }),
      { min: 1, max: 1024, type: 'int', scale: 'log' },
    ]),
    loss: (x) => levy([...x.slice(0, 3).map(log10), log2(x[3]!) - 3]),
  },
  {
    name: 'Styblinski-Tang',
    about: '3 choices of 11, 3 floats',
    parameters: named([
      ...times(3, { values: [2, -5, 0, 4, -1, -3, 5, 1, -4, 3, -2] }),
      ...times(3, { min: -5, max: 5 }),
    ]),
    loss: (x) => sum(x.map((v) => (v ** 4 - 16 * v ** 2 + 5 * v) / 2)) + 3 * 39 + 3 * 39.16617,
  },
];
