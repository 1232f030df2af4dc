import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { ParameterSpec } from '../../../../src/api/sweep.js';
import { InvalidSpec } from '../../../../src/api/values.js';
import {
  indexOf,
  parametersOf,
  pointsIn,
  sizeOf,
  snap,
  spaceOf,
  valueAt,
  valuesOf,
  type Range,
} from '../../../../src/kinds/sweep/space.js';

const dimensionOf = (x: ParameterSpec) => spaceOf({ parameters: { x } })[0]!;

/** All its values, as the program gets them. */
function textsOf(parameter: ParameterSpec) {
  const dimension = dimensionOf(parameter);
  return Array.from(
    { length: sizeOf(dimension) },
    (_, index) => parametersOf([dimension], [valueAt(dimension, index)]).x,
  );
}

test('parameters are in the order of their names, however they were given', () => {
  const one = { values: [1] };
  expect(spaceOf({ parameters: { b: one, 'a.z': one, C: one } }).map(({ name }) => name)).toEqual(['C', 'a.z', 'b']);
});

test.each<[ParameterSpec, string]>([
  [{}, 'needs either values, or min and max'],
  [{ min: 1 }, 'needs either values, or min and max'],
  [{ values: [] }, 'has no values'],
  [{ values: [1], min: 0, max: 1 }, 'has values, so it takes no min'],
  [{ values: [1], scale: 'log' }, 'has values, so it takes no scale'],
  [{ values: ['a', 'b', 'a'] }, 'lists "a" twice'],
  [{ values: [1, '1'] }, 'lists "1" twice'],
  [{ values: [2 ** 53] }, 'has too large a number to be exact'],
  [{ min: 2, max: 1 }, 'is an empty range'],
  [{ min: 0, max: 1, scale: 'log' }, 'has a log scale through zero'],
  [{ min: -1, max: 1, scale: 'log' }, 'has a log scale through zero'],
  [{ min: -1e308, max: 1e308 }, 'has too wide a range'],
  [{ min: -5e15, max: 5e15, type: 'int' }, 'has too wide a range'],
  [{ min: 1, max: 1 + 1e-12 }, 'has too narrow a range'],
  [{ min: 0.5, max: 2, type: 'int' }, 'is an int, so min, max and step must be whole'],
  [{ min: 0, max: 2, step: 0.5, type: 'int' }, 'is an int, so min, max and step must be whole'],
  [{ min: 0, max: 1, step: 0 }, 'needs a step above 0'],
  [{ min: 0, max: 4, step: -1, type: 'int' }, 'needs a step above 0'],
  [{ min: 0, max: 1, step: 1e-13 }, 'has too fine a step'],
])('%j is refused by name: %s', (lr, fault) => {
  const make = () => spaceOf({ parameters: { fine: { values: [1] }, lr } });
  expect(make).toThrow(InvalidSpec);
  expect(make).toThrow(`parameter "lr" ${fault}`);
});

test.each(['', '-x', 'a b', 'a=b', 'a\nb', 'a\u001bb', 'x'.repeat(101)])('the name %j is refused', (name) => {
  const make = () => spaceOf({ parameters: { [name]: { values: [1] } } });
  expect(make).toThrow(`parameter ${JSON.stringify(name.slice(0, 100))} needs a name of 1 to 100 characters`);
});

test('a name that YAML has read as a boolean is refused', () => {
  expect(() => spaceOf({ parameters: { false: { values: [1] } } })).toThrow('quote the key');
});

test.each<[ParameterSpec, string[]]>([
  [{ min: -1, max: 2, type: 'int' }, ['-1', '0', '1', '2']],
  [{ min: 16, max: 70, step: 16, type: 'int' }, ['16', '32', '48', '64']],
  [{ min: 1e15, max: 1e15 + 1, type: 'int' }, ['1000000000000000', '1000000000000001']],
  [{ min: 0.1, max: 0.7, step: 0.2 }, ['0.1', '0.3', '0.5', '0.7']],
  [{ min: 0, max: 0.3, step: 0.1 }, ['0', '0.1', '0.2', '0.3']],
  [{ min: -0.3, max: 0.1, step: 0.1 }, ['-0.3', '-0.2', '-0.1', '0', '0.1']],
  [{ min: 1, max: 2, step: 0.5 }, ['1', '1.5', '2']],
  [{ min: 1e-8, max: 3e-8, step: 1e-8 }, ['1e-8', '2e-8', '3e-8']],
  [{ min: 1, max: 2, step: 5 }, ['1']],
  [{ min: 0.123456789, max: 0.123456789 }, ['0.123456789']],
  [{ values: ['1.0', '007', '', 'a b', 2, 0.5, true, null] }, ['1.0', '007', '', 'a b', '2', '0.5', 'true', 'null']],
  [{ values: [[64, 32], { a: 'b' }] }, ['[64,32]', '{"a":"b"}']],
])('%j is spelled %j', (parameter, texts) => {
  expect(textsOf(parameter)).toEqual(texts);
});

test('steps give the decimals that whole-number arithmetic gives, up to the last that fits', () => {
  const [whole, few] = [fc.integer({ min: -1e6, max: 1e6 }), fc.nat(30)];
  const property = fc.property(
    whole,
    fc.integer({ min: 1, max: 999 }),
    few,
    fc.nat(),
    fc.nat(12),
    (min, step, steps, over, places) => {
      const decimal = (units: number) => Number(`${units}e-${places}`);
      const parameter = { min: decimal(min), max: decimal(min + steps * step + (over % step)), step: decimal(step) };
      const expected = Array.from({ length: steps + 1 }, (_, index) => decimal(min + index * step));
      expect(textsOf(parameter)).toEqual(expected.map(String));
      expect(expected.map((value) => indexOf(dimensionOf(parameter), value))).toEqual([...expected.keys()]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each<[ParameterSpec, number, number]>([
  [{ min: 0, max: 1 }, 0.123456789, 0.123457],
  [{ min: 1e-9, max: 1, scale: 'log' }, 1.23456789e-8, 1.23457e-8],
  [{ min: 0.999, max: 0.9999 }, 0.999123456789, 0.999123457],
  [{ min: 0, max: 0.9999999 }, 0.9999999, 0.9999999],
  [{ min: 0, max: 1, step: 0.1 }, 0.1 + 0.2, 0.3],
  [{ min: 0, max: 1, step: 0.3 }, 1.1, 0.9],
  [{ min: 0, max: 9, type: 'int' }, -0.4, 0],
  [{ min: 1, max: 9, type: 'int' }, -3, 1],
])('in %j, %d becomes %d', (parameter, value, snapped) => {
  expect(snap(dimensionOf(parameter) as Range, value)).toBe(snapped);
});

test('a space is endless only with a float that has no step', () => {
  const parameters = { a: { values: [1, 2] }, b: { min: 0, max: 1, step: 0.5 }, c: { min: 0.5, max: 0.5 } };
  expect(pointsIn(spaceOf({ parameters }))).toBe(6);
  expect(pointsIn(spaceOf({ parameters: { ...parameters, d: { min: 0, max: 1 } } }))).toBe(Infinity);
});

test('values keep their types', () => {
  const space = spaceOf({ parameters: { a: { values: [false, '1'] }, b: { values: [[1]] }, c: { min: 0, max: 1 } } });
  expect(Object.fromEntries(valuesOf(space, [1, 0, 0.5]))).toEqual({ a: '1', b: [1], c: 0.5 });
});
