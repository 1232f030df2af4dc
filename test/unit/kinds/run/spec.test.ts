import { expect, test } from 'vitest';
import { millisecondsOf, scalarsAsText } from '../../../../src/api/values.js';
import { checkSpec, effectiveSpec, mergeTemplate } from '../../../../src/kinds/run/spec.js';

const project = { mlproject: 'name: a', parameters: { lr: 1, epochs: 2 } };

test.each([
  ['a field replaces', { image: 'a', retries: 1 }, { image: 'b' }, { image: 'b', retries: 1 }],
  [
    'env merges by name',
    { env: [{ name: 'A' }, { name: 'B' }] },
    { env: [{ name: 'A', value: '1' }] },
    { env: [{ name: 'A', value: '1' }, { name: 'B' }] },
  ],
  [
    'a project merges by key',
    { project },
    { project: { parameters: { lr: 3 } } },
    { project: { ...project, parameters: { lr: 3, epochs: 2 } } },
  ],
  ['a command drops the project', { project }, { command: ['a'] }, { command: ['a'] }],
  ["a command drops the other's arguments", { command: ['a'], args: ['b'] }, { command: ['c'] }, { command: ['c'] }],
  ['a project drops the command', { command: ['a'], args: ['b'] }, { project }, { project }],
])('with a template, %s', (_rule, template, run, merged) => {
  expect(mergeTemplate(template, run)).toEqual(merged);
});

test("a run's editable fields are read live, and fall back on the template's", () => {
  const status = { resolvedSpec: mergeTemplate({ timeout: '1h' }, { timeout: '2h', suspend: true }) };
  expect(effectiveSpec({ spec: { timeout: '3h' }, status })).toEqual({ timeout: '3h' });
  expect(effectiveSpec({ spec: {}, status })).toEqual({ timeout: '1h' });
});

test.each([
  [{ project, args: ['a'] }, /project excludes args/],
  [{ resources: { limits: { cpu: '0.5', memory: '2GB' } } }, /spec\.resources\.limits\.memory: "2GB"/],
  [{ jobTemplate: { volumes: [{ emptyDir: { sizeLimit: '1 Gi' } }] } }, /volumes\[0\]\.emptyDir\.sizeLimit/],
  [{ build: { repository: 'r' } }, /build needs source/],
  [{ args: ['x'.repeat(400 * 1024)] }, /over the limit of 384 KiB/],
])('a merged spec is refused (%#)', (spec, message) => {
  expect(() => checkSpec(spec)).toThrow(message);
});

test('durations', () => {
  expect(['90s', '1h30m', '7d', '1.5h', '250ms', '0s'].map(millisecondsOf)).toEqual([9e4, 54e5, 6048e5, 54e5, 250, 0]);
});

test('values become text, unless YAML has visibly damaged them', () => {
  expect([...scalarsAsText({ a: 0.1, b: true, c: '1.0' }, 'p').values()]).toEqual(['0.1', 'true', '1.0']);
  expect(() => scalarsAsText({ seed: 2 ** 63 }, 'p')).toThrow(/p\.seed .*quote it/);
  expect(() => scalarsAsText({ false: 1 }, 'p')).toThrow(/unquoted n/);
  expect(() => scalarsAsText({ a: [1] }, 'p')).toThrow(/p\.a must be/);
});
