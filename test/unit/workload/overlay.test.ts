import { expect, test } from 'vitest';
import { overlay } from '../../../src/workload/overlay.js';

const main = { name: 'main', image: 'a', env: [{ name: 'A', value: '1' }], args: ['x'] };
const base = {
  metadata: { labels: { a: '1' } },
  spec: { nodeSelector: { pool: 'cpu' }, containers: [main], volumes: [{ name: 'data', emptyDir: {} }] },
};

test('mappings merge, null removes, and the base stays as it was', () => {
  const before = structuredClone(base);
  const merged = overlay(base, { metadata: { labels: { b: '2' } }, spec: { nodeSelector: null, future: 1 } }, 'p');
  const { nodeSelector, ...rest } = base.spec;
  expect(merged).toStrictEqual({ metadata: { labels: { a: '1', b: '2' } }, spec: { ...rest, future: 1 } });
  expect(base).toEqual(before);
});

test('containers and their variables merge by name, and other lists are replaced', () => {
  const added = { name: 'B', value: '2' };
  const containers = [{ name: 'helper' }, { name: 'main', env: [added], args: ['y'] }];
  expect(overlay(base, { spec: { containers } }, 'p').spec.containers).toEqual([
    { ...main, env: [...main.env, added], args: ['y'] },
    { name: 'helper' },
  ]);
});

test('a volume of the same name replaces ours whole', () => {
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'c' } }];
  expect(overlay(base, { spec: { volumes } }, 'p').spec.volumes).toEqual(volumes);
});

test.each([
  [{ spec: [] }, 'p.spec must be a mapping'],
  [{ spec: { containers: { name: 'main' } } }, 'p.spec.containers must be a list'],
  [{ spec: { containers: [{ name: 'main', env: ['A=1'] }] } }, 'p.spec.containers[0].env[0] must be a mapping'],
])('%j is refused by its path', (podTemplate, message) => {
  expect(() => overlay(base, podTemplate, 'p')).toThrow(message);
});
