import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { EarlyStopping, Objective } from '../../../../src/api/sweep.js';
import { Series } from '../../../../src/features/metrics/series.js';
import { isBehind, rungsOf, rungSteps } from '../../../../src/kinds/sweep/halving.js';

const MINIMIZE: Objective = { metric: 'loss', goal: 'minimize' };
const MAXIMIZE: Objective = { metric: 'accuracy', goal: 'maximize' };

/** The status of a metric with these values, one every so many steps. */
function metricOf(values: number[], every = 1) {
  const series = new Series(128);
  values.forEach((value, index) => series.add((index + 1) * every, value));
  return series.toStatus('Log');
}

/** Whether the first of these runs is behind. */
function isFirstBehind(runs: number[][], objective = MINIMIZE, reductionFactor?: number) {
  const trials = runs.map((rungs, index) => ({ number: index + 1, point: [index], rungs }));
  return isBehind(trials[0]!, trials, { minSteps: 1, reductionFactor }, objective);
}

test.each<[EarlyStopping, number | undefined, number[]]>([
  [{ minSteps: 1 }, undefined, [1, 3, 9, 27, 81, 243, 729, 2187]],
  [{ minSteps: 1 }, 27, [1, 3, 9]],
  [{ minSteps: 1 }, 28, [1, 3, 9, 27]],
  [{ minSteps: 5, reductionFactor: 2 }, 50, [5, 10, 20, 40]],
  [{ minSteps: 1, reductionFactor: 2.5 }, 20, [1, 3, 6, 16]],
  [{ minSteps: 10 }, 10, []],
])('the rungs of %j, in %s steps, are %j', (rule, totalSteps, steps) => {
  expect(rungSteps(rule, totalSteps)).toEqual(steps);
});

test.each<[string, number[], Objective, number[]]>([
  ['none before the first', [9], MINIMIZE, []],
  ['the value at the rung, not the latest', [9, 8, 7], MINIMIZE, [8]],
  ['several at once', [9, 8, 7, 6, 5], MINIMIZE, [8, 6]],
  ['the least so far', [3, 8, 2, 6, 1], { ...MINIMIZE, use: 'best' }, [3, 2]],
  ['the greatest so far', [3, 1, 7, 6, 9], { ...MAXIMIZE, use: 'best' }, [3, 7]],
  ['six digits', [1, 1 / 3], MINIMIZE, [0.333333]],
  ['NaN once it has diverged', [9, 8, NaN, NaN], MINIMIZE, [8, NaN]],
  ['NaN, however good it was before', [1, NaN], { ...MINIMIZE, use: 'best' }, [NaN]],
  ['NaN for an infinity', [1, Infinity], MAXIMIZE, [NaN]],
  ['the next value after a NaN that has passed', [9, NaN, 7], MINIMIZE, [7]],
])('at steps 2 and 4 a run has %s', (_what, values, objective, rungs) => {
  expect(rungsOf([], metricOf(values), [2, 4], objective)).toEqual(rungs);
});

test('a run that does not report at a rung is judged by its next value', () => {
  expect(rungsOf([], metricOf([9, 8, 7], 10), [5, 15, 45], MINIMIZE)).toEqual([9, 8]);
});

test('known rungs stay, and are the same list until another is reached', () => {
  const known = [5];
  expect(rungsOf(known, undefined, [2, 4], MINIMIZE)).toBe(known);
  expect(rungsOf(known, metricOf([9]), [2, 4], MINIMIZE)).toBe(known);
  expect(rungsOf(known, metricOf([9, 8, 7]), [2, 4], MINIMIZE)).toBe(known);
  expect(rungsOf(known, metricOf([9, 8, 7, 6]), [2, 4], MINIMIZE)).toEqual([5, 6]);
});

test.each<[string, number[][], boolean]>([
  ['has reached no rung', [[], [1]], false],
  ['is the first there', [[9], []], false],
  ['is the better of two', [[1], [2]], false],
  ['is the worse of two', [[2], [1]], true],
  ['is second of five', [[2], [1], [3], [4], [5]], true],
  ['is second of six', [[2], [1], [3], [4], [5], [6]], false],
  ['is third of six', [[3], [1], [2], [4], [5], [6]], true],
  ['ties with all', [[1], [1], [1], [1]], false],
  ['ties for the last place that goes on', [[2], [1], [2], [2], [5], [6]], false],
  ['is worse than a run that has gone further', [[2], [1, 9]], true],
  ['is alone at its rung', [[9, 9], [1], [1]], false],
  [
    'has caught up',
    [
      [9, 1],
      [1, 2],
    ],
    false,
  ],
  ['has NaN, even alone', [[NaN]], true],
  ['has NaN as the others do', [[NaN], [NaN]], true],
  ['has only NaN beside it', [[9], [NaN], [NaN]], false],
])('whether a run that %s is behind, in %j: %s', (_how, runs, expected) => {
  const negated = runs.map((rungs) => rungs.map((value) => -value));
  expect([isFirstBehind(runs), isFirstBehind(negated, MAXIMIZE)]).toEqual([expected, expected]);
});

test('of runs that all differ, the best one in every reductionFactor goes on', () => {
  const values = fc.uniqueArray(fc.integer(), { minLength: 1, maxLength: 30, size: 'max' });
  const property = fc.property(values, fc.integer({ min: 2, max: 5 }), (all, factor) => {
    const withFirst = (own: number) => [own, ...all.filter((value) => value !== own)].map((value) => [value]);
    const sorted = all.toSorted((a, b) => a - b);
    const going = sorted.filter((own) => !isFirstBehind(withFirst(own), MINIMIZE, factor));
    expect(going).toEqual(sorted.slice(0, Math.max(1, all.length / factor)));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each<[string, object[], boolean]>([
  ['has succeeded', [{ outcome: 'Succeeded', value: 1 }], true],
  ['has crashed', [{ outcome: 'Failed', value: 1 }], false],
  ['was cancelled', [{ outcome: 'Cancelled' }], false],
  ['has ended on NaN', [{ outcome: 'Succeeded', value: NaN }], false],
  ['has diverged', [{ rungs: [1, NaN] }], false],
  ['was stopped for one that crashed', [{ outcome: 'StoppedEarly' }, { outcome: 'Failed' }], false],
  ['was stopped for one that goes on', [{ outcome: 'StoppedEarly' }, {}], true],
])('whether a run is behind a better one that %s', (_how, others, expected) => {
  const trials = [{ rungs: [2] }, ...others].map((trial) => ({ number: 1, point: [], rungs: [1], ...trial }));
  expect(isBehind(trials[0]!, trials, { minSteps: 1 }, MINIMIZE)).toBe(expected);
});

test('a step that has many values is judged by its last', () => {
  const series = new Series(128);
  const rungsAfter = (epoch: number, ...values: number[]) => {
    for (const value of values) series.add(epoch, value);
    return rungsOf([], series.toStatus('Log'), [1, 2], MINIMIZE);
  };
  expect([rungsAfter(1, 9, 8, 7), rungsAfter(2, 6), rungsAfter(2, 5, 4), rungsAfter(3, 3)]).toEqual([
    [],
    [7],
    [7],
    [7, 4],
  ]);
});
