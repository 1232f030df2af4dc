import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pointsFor, Series } from '../../../../src/features/metrics/series.js';

function seriesOf(points: [step: number, value: number][], size = 32) {
  const series = new Series(size);
  for (const [step, value] of points) series.add(step, value);
  return series.toStatus('Log');
}

test('a value that is not finite is told in place of the last, and counted after that', () => {
  const diverged: [number, number][] = [
    [1, 2],
    [2, 1],
    [3, NaN],
  ];
  expect(seriesOf(diverged)).toMatchObject({ nonFinite: 'NaN', min: 1, max: 2, count: 3, nonFiniteCount: 1 });
  expect(seriesOf(diverged)).not.toHaveProperty('last');
  expect(seriesOf([...diverged, [4, 0]])).toMatchObject({ last: 0, min: 0, nonFiniteCount: 1 });
  expect(seriesOf([...diverged, [4, 0]])).not.toHaveProperty('nonFinite');
  expect(Object.keys(seriesOf([[1, -Infinity]]))).not.toContain('min');
  expect(new Series(32, seriesOf([[1, -Infinity]])).toStatus('Log').nonFinite).toBe('-Infinity');
});

test('an attempt that goes back replaces the later steps of the curve, but not the extremes', () => {
  expect(
    seriesOf([
      [1, 5],
      [2, 4],
      [3, 0.1],
      [2, 3],
    ]),
  ).toMatchObject({ last: 3, min: 0.1, curve: { steps: [1, 2], values: [5, 3] } });
});

test('20 metrics of a million steps leave room in 32 KiB, and keep their ends and a spike', () => {
  const valueAt = (step: number) => (step === 654_321 ? 1 : -1e-100 * (1 + Math.sin(step) / 3));
  const series = new Series(pointsFor(20));
  for (let step = 1; step <= 1e6; step++) series.add(step, valueAt(step));
  const status = series.toStatus('Log');
  const { steps, values } = status.curve!;
  expect([steps[0], values[0], steps.at(-1), values.at(-1)]).toEqual([1, valueAt(1), 1e6, valueAt(1e6)]);
  expect(values[steps.indexOf(654_321)]).toBe(1);
  expect(Math.max(...steps.slice(1).map((step, index) => step - steps[index]!))).toBeLessThan(1e6 / 3);
  expect(20 * (JSON.stringify(status).length + 100)).toBeLessThan(20 * 1024);
});

test('a series that goes on from its status has the exact values, and a bounded curve in order', () => {
  const value = fc.oneof(fc.double(), fc.integer());
  const step = fc.oneof(
    { weight: 30, arbitrary: fc.constantFrom(0, 0.01, 1, 1, 1, 1000) },
    { weight: 1, arbitrary: fc.constant(-3) },
  );
  const points = fc.array(fc.tuple(step, value, fc.nat(20)), { minLength: 1, maxLength: 400, size: 'max' });
  const property = fc.property(points, (all) => {
    let [series, at] = [new Series(32), 0];
    for (const [by, each, restart] of all) {
      series.add((at += by), each + 0);
      if (restart === 0) series = new Series(32, JSON.parse(JSON.stringify(series.toStatus('Log'))));
    }
    const { last, nonFinite, min = Infinity, max = -Infinity, count, curve } = series.toStatus('Log');
    const finite = all.map(([, each]) => each + 0).filter(Number.isFinite);
    expect([last ?? Number(nonFinite), min, max, count]).toEqual([
      all.at(-1)![1] + 0,
      Math.min(...finite),
      Math.max(...finite),
      all.length,
    ]);
    expect(curve!.steps.length).toBeLessThanOrEqual(32);
    expect(curve!.steps).toEqual(curve!.steps.toSorted((a, b) => a - b));
    expect(curve!.values.at(-1)).toBe(finite.at(-1));
    expect(curve!.values.every(Number.isFinite)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
