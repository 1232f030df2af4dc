import fc from 'fast-check';
import { expect, test } from 'vitest';
import { setVariables } from '../../../../src/features/tracking/feature.js';
import { givenTags, mlflowStateOf, newRunOf, versionOf } from '../../../../src/features/tracking/record.js';

const input = (spec: object, status: object = {}, name = 'train'): any => ({
  run: { metadata: { name, namespace: 'ml', uid: 'u-1', creationTimestamp: '2025-01-01T00:00:00Z' } },
  spec: { tracking: {}, ...spec },
  status,
});

const mlproject = 'entry_points: {main: {parameters: {epochs: {default: 3}}, command: "echo {epochs}"}}';
const fromGit = {
  source: { git: { url: 'https://git.example/models.git', subPath: 'vision' } },
  project: { parameters: { seed: 1 } },
};

const STATUSES = {
  Pending: 'SCHEDULED',
  Suspended: 'SCHEDULED',
  Running: 'RUNNING',
  Stopping: 'RUNNING',
  Succeeded: 'FINISHED',
  Failed: 'FAILED',
  Cancelled: 'KILLED',
};

test.for(Object.entries(STATUSES))('%s is %s', ([phase, status]) => {
  expect(mlflowStateOf(input({}, { phase })).status).toBe(status);
});

test('a run from Git learns its commit, its defaults and its image as they come', () => {
  expect(newRunOf(input(fromGit)).tags).toMatchObject({
    'mlflow.source.name': 'https://git.example/models.git#vision',
    'mlflow.source.git.repoURL': 'https://git.example/models.git',
    'mlflow.source.type': 'PROJECT',
  });
  expect(mlflowStateOf(input(fromGit))).toEqual({
    status: 'SCHEDULED',
    params: {},
    tags: { 'projectrun.dev/param.seed': '1' },
  });
  const learned = { source: { commit: 'c0', branch: 'dev', mlproject }, build: { image: 'r/m@sha256:1' } };
  expect(mlflowStateOf(input(fromGit, learned))).toEqual({
    status: 'SCHEDULED',
    params: {},
    tags: {
      'projectrun.dev/param.seed': '1',
      'projectrun.dev/param.epochs': '3',
      'mlflow.source.git.commit': 'c0',
      'mlflow.source.git.branch': 'dev',
      'mlflow.docker.image.uri': 'r/m',
      'mlflow.docker.image.id': 'sha256:1',
    },
  });
});

test.for(Object.keys(STATUSES))('parameters are logged at an ending, and only then: %s', (phase) => {
  const hasEnded = ['Succeeded', 'Failed', 'Cancelled'].includes(phase);
  expect(mlflowStateOf(input({ project: { mlproject } }, { phase })).params).toEqual(hasEnded ? { epochs: '3' } : {});
});

test('logParameters: false logs none', () => {
  const unlogged = input({ project: { mlproject }, tracking: { logParameters: false } }, { phase: 'Succeeded' });
  expect(mlflowStateOf(unlogged)).toEqual({ status: 'FINISHED', params: {}, tags: {} });
});

test('given tags win over derived ones, at creation and later', () => {
  const tags = { 'mlflow.source.name': 'mine', 'mlflow.source.git.commit': 'mine' };
  const given = input({ ...fromGit, tracking: { tags } }, { source: { commit: 'c0', mlproject } });
  expect({ ...newRunOf(given).tags, ...mlflowStateOf(given).tags }).toMatchObject(tags);
});

test("the longest name of a ProjectRun fits MLflow's run name, and stays whole in our tag", () => {
  expect(newRunOf(input({}, {}, 'n'.repeat(253))).tags).toMatchObject({
    'mlflow.runName': 'n'.repeat(250),
    'projectrun.dev/name': 'n'.repeat(253),
  });
});

test('two statuses of one version ask the same of MLflow', () => {
  const status = fc.record({
    phase: fc.constantFrom(...Object.keys(STATUSES)),
    attempts: fc.constantFrom(undefined, 1),
    image: fc.constantFrom(undefined, 'r/m@sha256:1'),
    source: fc.constantFrom(undefined, { configMap: 'copy' }, { configMap: 'copy', mlproject }),
  });
  const sameState = fc.property(status, status, (first, second) => {
    const [a, b] = [input(fromGit, first), input(fromGit, second)];
    fc.pre(versionOf(a) === versionOf(b));
    expect(mlflowStateOf(a)).toEqual(mlflowStateOf(b));
  });
  fc.assert(sameState, { seed: 1, numRuns: 200 });
});

test.for([
  [{ 'projectrun.dev/reason': 'x' }, 'reserved'],
  [{ 'ProjectRun.dev/uid': 'x' }, 'reserved'],
  ...['', 'a`b', "a'b", '/a', 'a/', 'a//b', '..a', '.', 'a/../b', 'k'.repeat(251)].map(
    (key) => [{ [key]: 'x' }, 'not a name that MLflow accepts'] as const,
  ),
  [{ note: 'x'.repeat(8001) }, 'limit of 8000'],
  [{ list: [1] }, 'must be a string, a number or a boolean'],
] as const)('refuses the tags of case %#', ([tags, message]) => {
  expect(() => givenTags({ tags })).toThrow(message);
});

test('our variables come first, stay text, and replace those of the user with a warning', () => {
  const own = { name: 'OUT', value: '/runs/$(MLFLOW_RUN_ID)' };
  const draft: any = { main: { env: [own, { name: 'MLFLOW_RUN_ID', value: 'stale' }] }, warnings: [] };
  setVariables(draft, { runId: 'r', experimentId: '1' }, 'http://mlflow/$(HOME)');
  expect(draft.main.env).toEqual([
    { name: 'MLFLOW_RUN_ID', value: 'r' },
    { name: 'MLFLOW_TRACKING_URI', value: 'http://mlflow/$$(HOME)' },
    { name: 'MLFLOW_EXPERIMENT_ID', value: '1' },
    { name: 'PROJECTRUN_PARENT_RUN_ID', value: 'r' },
    own,
  ]);
  expect(draft.warnings).toEqual([expect.stringContaining('MLFLOW_RUN_ID is replaced')]);
});
