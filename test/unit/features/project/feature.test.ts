import { expect, test } from 'vitest';
import { projectFeature } from '../../../../src/features/project/feature.js';

function shaped(spec: object, main: any = {}, status = {}) {
  const warnings: string[] = [];
  projectFeature.mutateJob!({ main, warnings } as any, { spec, status } as any);
  return { ...main, warnings };
}

const script = (mlproject?: string) => ({ mlproject, entryPoint: 'train.py' });
const onBase = script('docker_env: {image: base}');

test("the run's image wins over the project's, and that over the Job template's", () => {
  expect(shaped({ image: 'run', project: onBase }, { image: 'run' }).image).toBe('run');
  expect(shaped({ project: onBase }, { image: 'template' }).image).toBe('base');
  expect(shaped({ project: script() }, { image: 'template' }).image).toBe('template');
  expect(shaped({ project: onBase, build: {} }, { image: 'built' }).image).toBe('built');
});

test.for(['python_env', 'conda_env'])('%s under a given image is a warning', (field) => {
  expect(shaped({ image: 'a', project: script(`${field}: env.yaml`) }).warnings).toEqual([
    `spec.project: ${field} is not installed: the image must hold the project's dependencies, or set spec.environment`,
  ]);
});

test('a variable to copy is no warning when the run supplies it', () => {
  const project = script('docker_env: {image: base, environment: [TOKEN]}');
  expect(shaped({ project }, { env: [{ name: 'TOKEN', valueFrom: {} }] }).warnings).toEqual([]);
});

test('a list of one name is a variable to copy, and items after a value are ignored, as in MLflow', () => {
  const project = script('docker_env: {image: base, environment: [[TOKEN], [A, b, c], []]}');
  expect(shaped({ project })).toMatchObject({
    env: [{ name: 'A', value: 'b' }],
    warnings: [expect.stringContaining('does not copy "TOKEN" from your machine')],
  });
  expect(shaped({ project }, { env: [{ name: 'TOKEN', value: 't' }] }).warnings).toEqual([]);
});

test("the source's MLproject is used once it has been read, and a source may have none", () => {
  const spec = { image: 'a', source: { git: {} }, project: script() };
  const mlproject = 'entry_points: {train.py: {command: declared}}';
  expect(shaped(spec).warnings).toEqual([expect.stringContaining('not known yet')]);
  expect(shaped(spec, {}, { source: { commit: 'c', mlproject } }).args).toEqual(['declared']);
  expect(shaped(spec, {}, { source: { commit: 'c' } }).args).toEqual(['python train.py']);
});
