import { describe, expect, test } from 'vitest';
import { InvalidSpec } from '../../../../src/api/values.js';
import { projectOf } from '../../../../src/features/project/project.js';
import { prepared } from '../../../../src/features/source/prepared.js';
import { costly, times, withMain } from '../../../support/mlprojects.js';

const invocationOf = (mlproject: string, entryPoint?: string) =>
  projectOf({ spec: { project: { mlproject, entryPoint } }, status: {} })!.invocation;

test.for(Object.entries(costly))('a costly file is refused, in a spec and in a source: %s', ([, [text, message]]) => {
  expect(() => invocationOf(text)).toThrow(InvalidSpec);
  expect(() => invocationOf(text)).toThrow(message);
  const plan = prepared({ commit: 'c' }, Buffer.from(text), { spec: { project: {}, source: { git: {} } } } as any);
  expect(plan.failure).toEqual({ reason: 'InvalidSpec', message: expect.stringMatching(message) });
  expect(JSON.stringify(plan.status).length).toBeLessThan(256 * 1024);
});

describe('ordinary files are accepted', () => {
  test('900 entry points that merge the same 30 parameters', () => {
    const shared = `shared: &shared\n${times(30, (index) => `  p${index}: {type: float, default: ${index}}\n`)}`;
    const entryPoint = (index: number) =>
      `  e${index}:\n    parameters: {<<: *shared, p1: {default: own${index}}}\n    command: train {p1} {p29}\n`;
    expect(invocationOf(`${shared}entry_points:\n${times(900, entryPoint)}`, 'e899').line).toBe('train own899 29');
  });

  test('900 aliases of one anchor, and 900 anchors', () => {
    const anchors = times(900, (index) => `a${index}: &a${index} ${index}\n`);
    const parameters = times(900, (index) => `p${index}: {type: *a0, default: *a${index}}, `);
    expect(invocationOf(anchors + withMain(`{${parameters}}`, 'train {p899}')).line).toBe('train 899');
  });

  test('a chain of 300 merges', () => {
    const chain = times(300, (index) => `m${index + 1}: &m${index + 1} {<<: *m${index}, p${index}: {default: 1}}\n`);
    expect(Object.keys(invocationOf(`m0: &m0 {}\n${chain}${withMain('*m300')}`).parameters)).toHaveLength(300);
  });

  test('a file of nearly 256 KiB', () => {
    const text = withMain(
      times(6000, (index) => `\n      p${index}: {type: float, default: 0.5}`),
      'train {p5999}',
    );
    expect(text.length).toBeGreaterThan(235 * 1024);
    expect(invocationOf(text).line).toBe('train 0.5');
  });

  test('100 levels, and no more', () => {
    const nested = (levels: number) => `deep: ${'['.repeat(levels - 1)}a${']'.repeat(levels - 1)}\n${withMain('{}')}`;
    expect(invocationOf(nested(100)).line).toBe('train');
    expect(() => invocationOf(nested(101))).toThrow('limit of 100 levels');
  });
});
