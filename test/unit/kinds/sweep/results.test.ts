import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { MetricStatus } from '../../../../src/api/metrics.js';
import type { Objective } from '../../../../src/api/sweep.js';
import {
  hasResult,
  lineOf,
  lossOf,
  parseResults,
  trialOf,
  valueOf,
  type Outcome,
  type Trial,
} from '../../../../src/kinds/sweep/results.js';

test.each<[Trial, string]>([
  [{ number: 1, outcome: 'Succeeded', value: 0.25, point: [1e-7, 2], rungs: [] }, '1 Succeeded 0.25 1e-7,2 -\n'],
  [{ number: 2, outcome: 'Succeeded', value: 0, point: [0], rungs: [0] }, '2 Succeeded 0 0 0\n'],
  [{ number: 3, outcome: 'StoppedEarly', value: NaN, point: [-1], rungs: [2, NaN] }, '3 StoppedEarly NaN -1 2,NaN\n'],
  [{ number: 4, outcome: 'Failed', point: [0], rungs: [] }, '4 Failed - 0 -\n'],
])('a result is one line: %j', (trial, line) => {
  expect(lineOf(trial)).toBe(line);
  expect(parseResults(line)).toEqual([trial]);
});

test('any results are read back exactly, and in their order', () => {
  // Text has no negative zero.
  const number = fc.double().map((value) => value + 0);
  const trial = fc.record({
    number: fc.integer({ min: 1, max: 2000 }),
    outcome: fc.constantFrom<Outcome>('Succeeded', 'Failed', 'StoppedEarly', 'Cancelled'),
    value: fc.option(number, { nil: undefined }),
    point: fc.array(number, { minLength: 1 }),
    rungs: fc.array(number),
  });
  const property = fc.property(fc.array(trial), (trials) => {
    expect(parseResults(trials.map(lineOf).join(''))).toEqual(trials);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a new sweep has no results', () => {
  expect(parseResults(undefined)).toEqual([]);
});

test('an active run is a trial with no outcome', () => {
  expect(trialOf({ number: 3, point: '0.5,-1' })).toEqual({ number: 3, point: [0.5, -1], rungs: [] });
  expect(trialOf({ number: 3, point: '0', rungs: '2,NaN' }).rungs).toEqual([2, NaN]);
});

const FINE = { last: 2, min: 1, max: 3 };
const DIVERGED = { nonFinite: 'NaN', min: 1, max: 3 };

test.each<[MetricStatus | undefined, Objective['goal'], Objective['use'], number | undefined]>([
  [FINE, 'minimize', undefined, 2],
  [FINE, 'maximize', 'last', 2],
  [FINE, 'minimize', 'best', 1],
  [FINE, 'maximize', 'best', 3],
  [{ last: 0 }, 'minimize', undefined, 0],
  [DIVERGED, 'minimize', undefined, NaN],
  [DIVERGED, 'minimize', 'best', NaN],
  [{ nonFinite: 'Infinity' }, 'maximize', undefined, NaN],
  [undefined, 'minimize', 'best', undefined],
])('the value of %j, to %s with use %s, is %s', (metric, goal, use, value) => {
  expect(valueOf(metric, { metric: 'loss', goal, use })).toBe(value);
});

test.each([
  ['minimize', [-1, 2, Infinity, Infinity]],
  ['maximize', [1, -2, Infinity, Infinity]],
] as const)('to %s, NaN and no value are the worst', (goal, losses) => {
  expect([-1, 2, NaN, undefined].map((value) => lossOf(value, { goal }))).toEqual(losses);
});

test.each<[Outcome | undefined, number | undefined, boolean]>([
  ['Succeeded', 0, true],
  ['Succeeded', NaN, false],
  ['Succeeded', -Infinity, false],
  ['Succeeded', undefined, false],
  ['Failed', 0, false],
  ['StoppedEarly', 0, false],
  ['Cancelled', 0, false],
  [undefined, 0, false],
])('whether a run that is %s with %s can be the best: %s', (outcome, value, expected) => {
  expect(hasResult({ number: 1, outcome, value, point: [0], rungs: [] })).toBe(expected);
});
