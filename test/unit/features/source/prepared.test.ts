import { expect, test } from 'vitest';
import { prepared } from '../../../../src/features/source/prepared.js';

const planFor = (source: object, project: object, file?: string) =>
  prepared({ commit: 'abc' }, file === undefined ? file : Buffer.from(file), { spec: { source, project } } as any);

test.for<[object, string]>([
  [{ git: { url: 'u' } }, "the repository has no MLproject file at its top; name the project's folder"],
  [{ git: { url: 'u', subPath: 'docs' } }, 'the repository has no MLproject file in "docs"'],
  [{ configMap: { name: 'c' } }, 'the ConfigMap has no MLproject file'],
])('a source %j with no MLproject is told so, unless a script is named', ([source, message]) => {
  expect(planFor(source, {}).failure).toEqual({ reason: 'InvalidSpec', message: expect.stringContaining(message) });
  expect(planFor(source, { entryPoint: 'train.py' }).failure).toBeUndefined();
});

test('a misspelt parameter fails the run as soon as the MLproject is read, and a rerun can still check against it', () => {
  const file = 'entry_points: {main: {command: p, parameters: {rate: float}}}';
  const { failure, status } = planFor({ git: { url: 'u' } }, { parameters: { rte: 1 } }, file);
  expect(failure?.message).toMatch(/needs a value for "rate".*it was given "rte", which it does not declare/);
  expect(status?.source).toEqual({ commit: 'abc', mlproject: expect.stringContaining('"rate"') });
});
