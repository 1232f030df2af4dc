import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidSpec } from '../../../../src/api/values.js';
import { childName } from '../../../../src/controller/children.js';
import { withRecordFinalizer } from '../../../../src/controller/create-once.js';
import { childLabels } from '../../../../src/kinds/run/children.js';
import { makeJob } from '../../../../src/kinds/run/job.js';
import { emptyCache } from '../../../../src/kube/cache.js';
import { mergeEnv } from '../../../../src/workload/env.js';
import { aRun } from './builders.js';

const make = (spec: any, metadata?: any) =>
  makeJob({ run: aRun(spec, metadata), spec, status: {}, cache: emptyCache }, []);
const LABELS = { ...childLabels(aRun(), 'main'), 'projectrun.dev/attempt': '1' };
const OURS = [
  { name: 'PROJECTRUN_ATTEMPT', value: '1' },
  { name: 'PROJECTRUN_OUTPUTS', value: '/dev/termination-log' },
];
const withPod = (spec: any, metadata?: any) => ({ spec: { template: { metadata, spec } } });

test('the smallest run makes a Job that never retries', () => {
  const { job, main, warnings } = make({ image: 'img', command: ['go'] });
  expect(job.spec).toMatchObject({
    backoffLimit: 0,
    podReplacementPolicy: 'Failed',
    template: { spec: { restartPolicy: 'Never' } },
  });
  expect(main).toEqual({ name: 'main', image: 'img', command: ['go'], env: OURS });
  expect(job.metadata.ownerReferences).toMatchObject([{ kind: 'ProjectRun', uid: 'run-uid', controller: true }]);
  expect(warnings).toEqual([]);
});

test.each([
  ['the annotation', { annotations: { 'kubectl.kubernetes.io/default-container': 'c' } }, ['a', 'main', 'c'], 'c'],
  ['the name main', {}, ['a', 'main'], 'main'],
  ['being first', {}, ['a', 'b'], 'a'],
])('the main container is chosen by %s', (_how, metadata, names, chosen) => {
  const jobTemplate = withPod({ containers: names.map((name) => ({ name, image: 'x' })) }, metadata);
  expect(make({ jobTemplate }).main.name).toBe(chosen);
});

test("the run's fields go onto the main container, and what they displace is told", () => {
  const env = [
    { name: 'A', value: '1' },
    { name: 'B', value: '$(A)' },
    { name: 'C', value: 'c' },
  ];
  const jobTemplate = withPod({ containers: [{ name: 'main', image: 'x', command: ['a'], args: ['b'], env }] });
  const { main, warnings } = make({
    jobTemplate,
    command: ['go'],
    env: [
      { name: 'C', value: '$(B)' },
      { name: 'A', value: '2' },
    ],
  });
  expect(main).toEqual({
    name: 'main',
    image: 'x',
    command: ['go'],
    env: [...OURS, { name: 'A', value: '2' }, env[1], { name: 'C', value: '$(B)' }],
  });
  expect(warnings).toEqual([expect.stringContaining('command, args')]);
});

test.each([
  ['quoted', (text: string) => `{${text}}`],
  ['unquoted', (text: string) => ({ [text]: null })],
  ['unquoted and emptied by client-side apply', () => ({})],
])("MLflow's placeholders may be %s", (_how, hole) => {
  const container = {
    name: hole('replaced with a name'),
    image: hole('replaced with an image'),
    command: [hole('replaced with a command')],
    env: [hole('appended with variables')],
  };
  const jobTemplate = {
    metadata: { name: hole('replaced with a name'), namespace: 'ml' },
    ...withPod({ containers: [container] }),
  };
  const { main, warnings } = make({ jobTemplate, image: 'img' });
  expect(main).toEqual({ name: 'main', image: 'img', env: OURS });
  expect(warnings).toEqual([]);
});

test.each([['my_model'], ['My Model'], ['{my model}'], [''], ['a'.repeat(64)], [7], [{ model: null }], ['setup']])(
  'the first container may be named %j, since MLflow replaces that',
  (name) => {
    const jobTemplate = withPod({ containers: [{ name }, { name: 'proxy' }], initContainers: [{ name: 'setup' }] });
    const { pod, main, warnings } = make({ jobTemplate, image: 'img' });
    expect(main).toEqual({ name: 'main', image: 'img', env: OURS });
    expect([...pod.containers, ...pod.initContainers!].map((each) => each.name)).toEqual(['main', 'proxy', 'setup']);
    expect(warnings).toEqual([expect.stringContaining('the first container is named "main"')]);
  },
);

test('what refers to a renamed container follows it, and other text stays', () => {
  const template = (name: string) => {
    const resourceFieldRef = { containerName: name, resource: 'limits.cpu' };
    const env = [
      { name: 'CPUS', valueFrom: { resourceFieldRef } },
      { name: 'my_model', value: 'my_model' },
    ];
    const downwardAPI = { items: [{ path: 'cpus', resourceFieldRef }] };
    const volumes = [
      { name: 'a', downwardAPI },
      { name: 'b', projected: { sources: [{ downwardAPI }] } },
    ];
    const annotations = {
      'kubectl.kubernetes.io/default-container': name,
      [`container.apparmor.security.beta.kubernetes.io/${name}`]: 'unconfined',
      model: 'my_model',
    };
    const containers = [
      { name, env },
      { name: 'main', env },
    ];
    const rules = [name, 'main'].map((containerName) => ({ action: 'FailJob', onExitCodes: { containerName } }));
    return { spec: { ...withPod({ containers, volumes }, { annotations }).spec, podFailurePolicy: { rules } } };
  };
  const { job, main } = make({ jobTemplate: template('my_model'), image: 'img' });
  expect(main.name).toBe('container-0');
  expect(job).toEqual(make({ jobTemplate: template('container-0'), image: 'img' }).job);
});

test.each([
  [{ image: { 'your image': null }, command: 'filled in later' }],
  [{ image: 1.5, command: [{ 'the command': null }, 1] }],
])('the image and command of %j may be anything that the run replaces', (fields) => {
  const jobTemplate = withPod({ containers: [{ name: 'a', ...fields }] });
  expect(make({ jobTemplate, image: 'img', command: ['go'] }).main).toEqual({
    name: 'a',
    image: 'img',
    command: ['go'],
    env: OURS,
  });
  expect(() => make({ jobTemplate, image: 'img' })).toThrow(/containers\[0\]\.command/);
});

test('a Job read back from a cluster loses what is not its own, and keeps fields that we do not know', () => {
  const labels = {
    team: 'a',
    'controller-uid': 'x',
    'batch.kubernetes.io/job-name': 'old',
    'projectrun.dev/role': 'worker',
  };
  const { spec } = withPod(
    { containers: [{ name: 'main', image: 'x' }], future: true },
    { labels, creationTimestamp: null },
  );
  const { job, warnings } = make({
    jobTemplate: {
      metadata: { name: 'old', uid: 'x', labels, finalizers: ['theirs'] },
      spec: { ...spec, selector: {}, suspend: true, ttlSecondsAfterFinished: 5, activeDeadlineSeconds: 9 },
      status: { succeeded: 1 },
    },
  });
  const ours = { team: 'a', ...LABELS };
  expect([job.metadata.labels, job.spec.template.metadata.labels]).toEqual([ours, ours]);
  expect(Object.keys(job.spec).sort()).toEqual([
    'activeDeadlineSeconds',
    'backoffLimit',
    'podReplacementPolicy',
    'template',
  ]);
  expect(job.spec.template.spec).toHaveProperty('future', true);
  expect(job).not.toHaveProperty('status');
  expect(withRecordFinalizer(job).metadata.finalizers).toEqual(['projectrun.dev/record']);
  expect(warnings.join()).toMatch(/status.*metadata\.name.*spec\.selector, spec\.suspend/);
});

test("only the run's Kueue labels reach the Job, which then starts suspended", () => {
  const { job } = make({ image: 'x' }, { labels: { 'kueue.x-k8s.io/queue-name': 'q', team: 'a' } });
  expect(job.metadata.labels).toEqual({ 'kueue.x-k8s.io/queue-name': 'q', ...LABELS });
  expect(job.spec.suspend).toBe(true);
});

test.each([
  [{ metadata: { namespace: 'other' } }, /"other".*"ml"/],
  [{ spec: { managedBy: 'x' } }, /spec\.jobTemplate\.spec\.managedBy/],
  [{ spec: { template: { containers: [] } } }, /template\.containers: belongs under/],
  [{ spec: { parallelism: 0 } }, /parallelism: must be at least 1/],
  [withPod({ containers: [{ command: ['xargs', '-I', {}] }] }), /command\[2\]: must be a string/],
  [withPod({ containers: [{ command: ['echo', null] }] }), /command\[1\]: must be a string/],
  [{ kind: 'Pod' }, /kind: must be Job/],
  [{ spec: { containers: [] } }, /belongs under spec\.template\.spec/],
  [withPod({ containers: 'main' }), /spec\.template\.spec\.containers: expected array/],
  [withPod({ containers: [{ args: [1] }] }), /containers\[0\]\.args\[0\]: must be a string/],
  [withPod({ containers: [{ name: 'a' }] }), /spec\.image: container "a" has no image/],
])('the template %j is refused by name', (jobTemplate, message) => {
  expect(() => make({ jobTemplate })).toThrow(message);
});

test('any template makes a Job or an InvalidSpec, and is left as it was', () => {
  const junk = fc.jsonValue({ maxDepth: 2 });
  const some = (fields: Record<string, fc.Arbitrary<unknown>>) =>
    fc.oneof(junk, { weight: 9, arbitrary: fc.record(fields, { requiredKeys: [] }) });
  const metadata = some({ name: junk, labels: junk, namespace: junk });
  const pod = some({ containers: fc.oneof(junk, fc.array(some({ name: junk, env: junk, command: junk }))) });
  const template = fc.record(
    { metadata, spec: some({ backoffLimit: junk, template: some({ metadata, spec: pod }) }) },
    { requiredKeys: [] },
  );
  const property = fc.property(template, (jobTemplate) => {
    const before = JSON.stringify(jobTemplate);
    let outcome;
    try {
      outcome = make({ jobTemplate, image: 'img', env: [{ name: 'A' }] }).main.image;
    } catch (error) {
      outcome = error instanceof InvalidSpec ? 'refused' : error;
    }
    expect(['img', 'refused']).toContain(outcome);
    expect(JSON.stringify(jobTemplate)).toBe(before);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each(['a', '9.lives', `${'a'.repeat(39)}.b`, `${'a'.repeat(53)}.${'b'.repeat(199)}`])(
  'the name %s gives valid names and labels',
  (name) => {
    const run = aRun({}, { name });
    for (const suffix of ['', 'a-rather-long-suffix'])
      expect(childName(run, suffix)).toMatch(/^[a-z][-a-z0-9]{0,61}[a-z0-9]$/);
    expect(childLabels(run, 'main')['projectrun.dev/run']).toMatch(/^[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?$/);
    expect(childName(run)).not.toBe(childName(aRun({}, { name, uid: 'another' })));
  },
);

// An upgrade between making a Job and recording it must find that Job, so these names can never change.
test.each([
  ['train', 'train-7551298f'],
  ['9.lives', 'r9-lives-7551298f'],
  ['a'.repeat(64), `${'a'.repeat(40)}-7551298f`],
])('the Job of %s keeps its released name', (name, jobName) => {
  expect(childName(aRun({}, { name }))).toBe(jobName);
});

test.each([
  ['R=r D=d O=$(D)', 'D=$(R)', 'R=r D=$(R) O=$(D)'],
  ['D=d O=o', 'N=n D=$(N)', 'O=o N=n D=$(N)'],
  ['S=1 S=2', 'S=3', 'S=3'],
  ['P=/lib O=$(P)', 'P=$(P):/mine', 'P=/lib P=$(P):/mine O=$(P)'],
])('env %s under %s is %s', (base, overrides, merged) => {
  const env = (text: string) => text.split(' ').map((pair) => ({ name: pair[0]!, value: pair.slice(2) }));
  expect(mergeEnv(env(base), env(overrides))).toEqual(env(merged));
});

test('a run with no retries is not restarted in place either', () => {
  const jobTemplate = withPod({ restartPolicy: 'OnFailure' });
  expect(make({ image: 'x', jobTemplate })).toMatchObject({
    pod: { restartPolicy: 'Never' },
    warnings: [expect.stringContaining('OnFailure')],
  });
  expect(make({ image: 'x', jobTemplate, retries: 1 }).pod.restartPolicy).toBe('OnFailure');
});
