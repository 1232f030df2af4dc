import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { ParameterSpec } from '../../../../src/api/sweep.js';
import { lineOf, parseResults, type Outcome, type Trial } from '../../../../src/kinds/sweep/results.js';
import { pointsIn, spaceOf, type Point } from '../../../../src/kinds/sweep/space.js';
import { suggest, type Search } from '../../../../src/kinds/sweep/suggest.js';
import { bestOf } from '../../../../src/kinds/sweep/tpe.js';

type Ending = Partial<Pick<Trial, 'outcome' | 'value' | 'rungs'>>;

const UNIT = { min: 0, max: 1 };
const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];

function searchOf(parameters: ParameterSpec[], more: Partial<Search> = {}): Search {
  const space = spaceOf({ parameters: Object.fromEntries(parameters.map((each, index) => [`x${index}`, each])) });
  return { space, method: 'bayes', seed: 1, objective: { goal: 'minimize' }, ...more };
}

const bySine = (point: Point): Ending => ({ value: point.reduce((sum, value) => sum + Math.sin(value), 0) });

/** The trials of a sweep in which the oldest active run ends when another needs its place. */
function sweep(search: Search, count: number, end = bySine, parallelism = 1) {
  const trials: Trial[] = [];
  while (trials.length < count) {
    trials.push({ number: trials.length + 1, point: suggest(search, trials), rungs: [] });
    const oldest = trials.at(-parallelism);
    if (oldest) Object.assign(oldest, { outcome: 'Succeeded' }, end(oldest.point));
  }
  return trials;
}

const pointsOf = (trials: Trial[]) => trials.map(({ point }) => point);
const shareOf = (points: Point[], holds: (point: Point) => boolean) => points.filter(holds).length / points.length;

/** The last 20 points of sweeps of 60 runs. */
const latePoints = (search: Search, end: (point: Point) => Ending, parallelism = 1) =>
  SEEDS.flatMap((seed) => pointsOf(sweep({ ...search, seed }, 60, end, parallelism)).slice(-20));

const scale = fc.constantFrom<ParameterSpec['scale']>('linear', 'log');
const finite: fc.Arbitrary<ParameterSpec> = fc.oneof(
  fc.uniqueArray(fc.string(), { minLength: 1, maxLength: 4 }).map((values) => ({ values })),
  fc
    .tuple(fc.constantFrom(1, 7, 1e9, 2 ** 52), fc.nat(4), fc.integer({ min: 1, max: 3 }), scale)
    .map(([min, steps, step, scale]) => ({ min, max: min + steps * step, step, scale, type: 'int' as const })),
  fc
    .tuple(fc.integer({ min: -9, max: 9 }), fc.nat(4))
    .map(([min, steps]) => ({ min: min / 10, max: (min + steps) / 10, step: 0.1 })),
);
const endless: fc.Arbitrary<ParameterSpec> = fc.constantFrom<ParameterSpec[]>(
  UNIT,
  { min: -1e300, max: 1e300 },
  { min: 0.123456789, max: 0.12345679 },
  { min: 1e-5, max: 0.1, scale: 'log' },
  { min: 1, max: 1.00000001, scale: 'log' },
  { min: Number.MIN_VALUE, max: Number.MAX_VALUE, scale: 'log' },
);
const method = fc.constantFrom<Search['method']>('random', 'bayes');
const parallelism = fc.integer({ min: 1, max: 8 });

test('a grid goes as nested loops would, with the last name innermost', () => {
  const search = searchOf([{ values: ['a', 'b'] }, { min: 5, max: 5 }, { min: 0.1, max: 0.3, step: 0.1 }], {
    method: 'grid',
  });
  const lines = pointsOf(sweep(search, 6, bySine, 4)).map((point) => point.join());
  expect(lines).toEqual(['0,5,0.1', '0,5,0.2', '0,5,0.3', '1,5,0.1', '1,5,0.2', '1,5,0.3']);
});

test.each(['random', 'bayes'] as const)('%s depends on the seed and the stored results alone', (method) => {
  const search = searchOf([UNIT, { min: 1e-9, max: 1, scale: 'log' }, { values: [1, 2, 3] }], { method });
  const trials = sweep(search, 30);
  for (const count of [29, 0, 12, 5]) {
    const stored = parseResults(trials.slice(0, count).map(lineOf).join(''));
    const frozen = Object.freeze(stored.map((trial) => Object.freeze(trial)));
    expect(suggest(search, frozen)).toEqual(trials[count]!.point);
    expect(suggest({ ...search, seed: 2 }, frozen)).not.toEqual(trials[count]!.point);
  }
});

test('every suggestion is new and in range, however the runs end', () => {
  const ending = fc.record<Ending>({
    outcome: fc.constantFrom<Outcome[]>('Succeeded', 'Succeeded', 'Failed', 'StoppedEarly', 'Cancelled'),
    value: fc.option(fc.double(), { nil: undefined }),
    rungs: fc.array(fc.double(), { maxLength: 2 }),
  });
  const spaces = fc.array(fc.oneof(finite, endless), { minLength: 1, maxLength: 5 });
  const endings = fc.array(ending, { minLength: 1 });
  const property = fc.property(
    spaces,
    method,
    fc.nat(),
    parallelism,
    endings,
    (parameters, method, seed, width, ends) => {
      const search = searchOf(parameters, { method, seed });
      let ended = 0;
      const end = () => ends[ended++ % ends.length]!;
      const points = pointsOf(sweep(search, Math.min(30, pointsIn(search.space)), end, width));
      const isInRange = (value: number, index: number) => {
        const { values, min = 0, max = 0 } = parameters[index]!;
        return values ? value in values : value >= min && value <= max;
      };
      expect(points.filter((point) => !point.every(isInRange))).toEqual([]);
      expect(new Set(points.map(String)).size).toBe(points.length);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a finite space is used up, each point of its grid once, active runs included', () => {
  const spaces = fc.array(finite, { minLength: 1, maxLength: 3 });
  const property = fc.property(spaces, method, fc.nat(), parallelism, (parameters, method, seed, width) => {
    const search = searchOf(parameters, { method, seed });
    const count = pointsIn(search.space);
    const trials = sweep(search, count, bySine, width);
    const grid = new Set(pointsOf(sweep({ ...search, method: 'grid' }, count)).map(String));
    expect(pointsOf(trials).map(String).sort()).toEqual([...grid].sort());
    expect(() => suggest(search, trials)).toThrow('every combination of the parameters has been tried');
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each<[ParameterSpec, number[], number[]]>([
  [{ min: -2, max: 2 }, [-1, 0, 1], [0.25, 0.5, 0.75]],
  [{ min: 1e-5, max: 0.1, scale: 'log' }, [1e-4, 1e-3, 1e-2], [0.25, 0.5, 0.75]],
  // Each integer has the span from half below it to half above: log(2 * 1.5) / log(2 * 1000.5), and so on.
  [{ min: 1, max: 1000, type: 'int', scale: 'log' }, [1, 10, 100], [0.145, 0.4, 0.698]],
  [{ min: 1, max: 4, type: 'int' }, [1, 2, 3], [0.25, 0.5, 0.75]],
  [{ min: 0, max: 0.3, step: 0.1 }, [0, 0.1, 0.2], [0.25, 0.5, 0.75]],
  [{ values: ['a', 'b', 'c', 'd'] }, [0, 1, 2], [0.25, 0.5, 0.75]],
])('random values of %j are at most %j in the shares %j', (parameter, limits, shares) => {
  const search = searchOf([parameter], { method: 'random' });
  const points = Array.from({ length: 2000 }, (_, seed) => suggest({ ...search, seed }, []));
  const errors = limits.map((limit, index) => shareOf(points, ([value]) => value! <= limit) - shares[index]!);
  expect(Math.max(...errors.map(Math.abs))).toBeLessThan(0.03);
});

describe.each([
  ['minimize', 1],
  ['maximize', -1],
] as const)('TPE, to %s,', (goal, sign) => {
  const objective = { goal };

  test.each([1, 4])('closes in on the optimum, %d at a time', (width) => {
    const search = searchOf([UNIT, { min: 1e-6, max: 1, scale: 'log' }], { objective });
    const distance = ([x = 0, rate = 0]: Point) => Math.hypot(x - 0.8, (Math.log10(rate) + 4) / 6);
    const end = (point: Point) => ({ value: sign * distance(point) });
    const near = (method: Search['method']) =>
      shareOf(latePoints({ ...search, method }, end, width), (point) => distance(point) < 0.15);
    expect(near('random')).toBeLessThan(0.15);
    expect(near('bayes')).toBeGreaterThan(0.6);
  });

  test('finds the best choice', () => {
    const search = searchOf([{ values: ['a', 'b', 'c', 'd', 'e', 'f'] }, UNIT], { objective });
    const points = latePoints(search, ([choice, x = 0]) => ({ value: sign * (x + (choice === 4 ? 0 : 1)) }));
    expect(shareOf(points, ([choice]) => choice === 4)).toBeGreaterThan(0.5);
  });

  test.each<[string, Ending]>([
    ['give NaN', { value: NaN }],
    ['give no value', {}],
    ['fail after a fine value', { outcome: 'Failed', value: -sign * 100 }],
    ['are stopped early', { outcome: 'StoppedEarly', value: -sign * 100, rungs: [-sign * 100] }],
  ])('keeps away from where runs %s', (_how, ending) => {
    const end = ([x = 0, y = 0]: Point) => (x > 0.5 ? ending : { value: sign * Math.hypot(x - 0.2, y - 0.5) });
    expect(shareOf(latePoints(searchOf([UNIT, UNIT], { objective }), end), ([x = 0]) => x > 0.5)).toBeLessThan(0.15);
  });

  test('ranks finished runs, then stopped ones by how far they got, and no others', () => {
    const endings: [Outcome | undefined, number | undefined, number[]][] = [
      ['StoppedEarly', 1, [1]],
      ['Succeeded', 9, []],
      ['StoppedEarly', 5, [0, 5]],
      ['Succeeded', 7, [9, 9]],
      ['Succeeded', 7, []],
      ['StoppedEarly', 4, [9, 4]],
      ['Succeeded', NaN, [0]],
      ['Succeeded', undefined, []],
      ['StoppedEarly', NaN, [0, NaN]],
      ['Failed', 0, [0]],
      ['Cancelled', 0, [0]],
      [undefined, undefined, [0]],
    ];
    const trials = endings.map(([outcome, value, rungs], index) => ({
      number: index + 1,
      outcome,
      value: value && sign * value,
      point: [index],
      rungs: rungs.map((each) => sign * each),
    }));
    const best = (count: number) => bestOf(trials, count, objective).map(({ number }) => number);
    expect(best(20)).toEqual([4, 5, 2, 6, 3, 1]);
    expect(best(2)).toEqual([4, 5]);
  });
});

test('TPE goes elsewhere than the active runs', () => {
  const search = searchOf([UNIT]);
  const twoValleys = [0.2, 0.8, 0, 0.1, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7, 0.9, 1].map((x, index): Trial => ({
    number: index + 1,
    outcome: 'Succeeded',
    value: index,
    point: [x],
    rungs: [],
  }));
  const shareOnLeft = (activeAt: number) => {
    const active = [1, 2, 3, 4, 5, 6].map((each) => ({
      number: 13 + each,
      point: [activeAt + each / 1000],
      rungs: [],
    }));
    const points = SEEDS.map((seed) => suggest({ ...search, seed }, [...twoValleys, ...active]));
    return shareOf(points, ([x = 0]) => x < 0.5);
  };
  expect([shareOnLeft(0.2), shareOnLeft(0.8)]).toEqual([0, 1]);
});

test('TPE still learns with 100 parameters', () => {
  const search = searchOf(Array<ParameterSpec>(100).fill(UNIT));
  const sum = (point: Point) => point.reduce((a, b) => a + b);
  const late = sweep(search, 80, (point) => ({ value: sum(point) })).slice(-10);
  // At random the sum is 50, give or take 3.
  expect(sum(late.map(({ value }) => value!)) / late.length).toBeLessThan(43);
});

test('TPE does not settle on the wrong integer of a range with few values', () => {
  const few = { min: 1, max: 4, type: 'int' } as const;
  const search = searchOf([few, few, few, UNIT, UNIT]);
  const end = ([a = 0, b = 0, c = 0, x = 0, y = 0]: Point) => ({
    value: Math.abs(a - 3) + Math.abs(b - 1) + Math.abs(c - 2) + 5 * Math.hypot(x - 0.3, y - 0.6),
  });
  const winners = SEEDS.map((seed) => bestOf(sweep({ ...search, seed }, 100, end), 1, { goal: 'minimize' })[0]!.point);
  expect(shareOf(winners, (point) => point.slice(0, 3).join() === '3,1,2')).toBeGreaterThanOrEqual(0.9);
});

test('a log scale whose ends have the same logarithm still gives all its values', () => {
  const min = 2 ** 52;
  const points = pointsOf(sweep(searchOf([{ min, max: min + 1, type: 'int', scale: 'log' }, UNIT]), 20));
  expect(new Set(points.map(([value]) => value))).toEqual(new Set([min, min + 1]));
});
