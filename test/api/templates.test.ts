import { expect, test } from 'vitest';
import { BUSYBOX, projectRun, standInKubelet, useNamespace } from '../harness/index.js';
import { untilSecondsAfter } from '../support/clock.js';

const ns = useNamespace({ others: 1 });
const kubelet = standInKubelet(ns);

const template = (name: string, spec: object) => ({ ...projectRun(name, spec), kind: 'ProjectRunTemplate' });
const using = (name: string, spec: object = {}) => projectRun(name, { templateRef: { name }, ...spec });
const base = { image: BUSYBOX, command: ['train'] };
const env = (values: object) => Object.entries(values).map(([name, value]) => ({ name, value }));

async function mainContainer(name: string) {
  return (await kubelet.nextPod(name)).spec.containers[0];
}

test.concurrent('a run’s field replaces the template’s, and env merges by name', async () => {
  const resources = { limits: { memory: '1Gi', cpu: '1' } };
  await ns.create(template('merge', { ...base, args: ['a'], env: env({ A: '1', B: '1' }), resources, retries: 2 }));
  await ns.create(
    using('merge', { args: ['b'], env: env({ B: '2', C: '2' }), resources: { limits: { memory: '2Gi' } } }),
  );

  const container = await mainContainer('merge');
  expect(container).toMatchObject({
    ...base,
    args: ['b'],
    env: expect.arrayContaining(env({ A: '1', B: '2', C: '2' })),
  });
  expect(container.resources.limits).toEqual({ memory: '2Gi' });
  expect((await ns.get('ProjectRun', 'merge')).status.resolvedSpec.retries).toBe(2);
});

test.concurrent('a run applied before its template waits, and one in another namespace is of no use', async () => {
  await ns.others[0]!.create(template('late', { ...base, command: ['theirs'] }));
  await ns.create(using('late'));
  const { status } = await ns.waitForRun('late', { phase: 'Pending', reason: 'WaitingForTemplate' });
  expect(status.message).toContain('late');
  expect(await ns.jobs('late')).toEqual([]);

  await ns.create(template('late', base));
  expect(await mainContainer('late')).toMatchObject(base);
});

test.concurrent('a run that waits for its template can be cancelled', async () => {
  await ns.create(using('never'));
  await ns.waitForRun('never', { reason: 'WaitingForTemplate' });
  await ns.patch('ProjectRun', 'never', { spec: { cancel: true } });
  await ns.waitForRun('never', 'Cancelled');
});

const mlproject = `entry_points: {main: {parameters: {a: string, b: string}, command: "fit {a} {b}"}}`;
const commandLine = ({ command = [], args = [] }) => [...command, ...args].join(' ');

test.concurrent('project and its parameters merge by key', async () => {
  await ns.create(template('keys', { image: BUSYBOX, project: { mlproject, parameters: { a: 'one', b: 'two' } } }));
  await ns.create(using('keys', { project: { parameters: { b: 'three' } } }));
  expect(commandLine(await mainContainer('keys'))).toContain('fit one three');
});

test.concurrent('a run’s command drops the template’s project, and the reverse', async () => {
  const project = { mlproject, parameters: { a: 1, b: 2 } };
  await ns.create(template('command-wins', { image: BUSYBOX, project }));
  await ns.create(using('command-wins', { command: ['debug'] }));
  expect(commandLine(await mainContainer('command-wins'))).toBe('debug');

  await ns.create(template('project-wins', { ...base, args: ['--fast'] }));
  await ns.create(using('project-wins', { project }));
  const line = commandLine(await mainContainer('project-wins'));
  expect(line).toContain('fit 1 2');
  expect(line).not.toMatch(/train|--fast/);
});

test.concurrent.for([['no-image', { command: ['train'] }, {}, /image/]] as const)(
  'the merged spec is validated: %s',
  async ([name, defaults, own, message]) => {
    await ns.create(template(name, defaults));
    await ns.create(using(name, own));
    const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec' });
    expect(status.message).toMatch(message);
  },
);

test.concurrent.for(Object.entries({ cancel: true, suspend: true, ray: {}, templateRef: { name: 'x' } }))(
  'a template cannot hold %s',
  async ([field, value]) => {
    await expect(ns.kubectlApply(template('refused', { ...base, [field]: value }))).rejects.toThrow(`spec.${field}`);
  },
);

test.concurrent('the template’s deadlines apply, and the run’s own are read live', async () => {
  await ns.create(template('deadline', { ...base, startTimeout: '1s' }));
  await ns.create(using('deadline'));
  await ns.create(projectRun('patient', { templateRef: { name: 'deadline' }, startTimeout: '1h' }));
  await ns.waitForRun('deadline', { phase: 'Failed', reason: 'StartTimedOut' });
  await untilSecondsAfter(1);
  expect((await ns.get('ProjectRun', 'patient')).status.phase).toBe('Pending');

  await ns.patch('ProjectRun', 'patient', { spec: { startTimeout: null } });
  await ns.waitForRun('patient', { phase: 'Failed', reason: 'StartTimedOut' });
});

test('a run keeps the template as it first saw it, through an edit, a deletion and a restart', async () => {
  await ns.create(template('kept', base));
  await ns.create(using('kept', { suspend: true }));
  await ns.create(projectRun('started', { templateRef: { name: 'kept' } }));
  await ns.waitForRun('kept', 'Suspended');
  const pod = await kubelet.start('started');

  await ns.patch('ProjectRunTemplate', 'kept', { spec: { command: ['edited'], timeout: '1s' } });
  await ns.create(projectRun('newer', { templateRef: { name: 'kept' } }));
  expect((await mainContainer('newer')).command).toEqual(['edited']);
  await ns.delete('ProjectRunTemplate', 'kept');
  await ns.restartOperator('SIGKILL');

  await ns.patch('ProjectRun', 'kept', { spec: { suspend: false } });
  expect(await mainContainer('kept')).toMatchObject(base);
  await kubelet.finish(pod, { exitCode: 0 });
  await ns.waitForRun('started', 'Succeeded');
});
