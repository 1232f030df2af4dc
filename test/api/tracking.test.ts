import { beforeAll, test } from 'vitest';
import { BUSYBOX, condition, projectRun, shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import {
  experimentId,
  hasNoFinalizer,
  mlflow,
  mlflowRun,
  mlflowRunsIn,
  trackedIn,
  untrackedFor,
  variablesOf,
} from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';

beforeAll(() => mlflowServer.start());
const ns = useNamespace({
  others: 1,
  operator: (): any => ({
    args: ['--tracking-namespaces', ns.name, '--tracking-ui-url', 'https://mlflow.example/'],
    env: { KUBE_MLFLOW_TRACKING_URI: 'http://mlflow.mlflow:5000' },
  }),
});
let kubelet: ReturnType<typeof standInKubelet>;
beforeAll(() => void (kubelet = standInKubelet(ns, { confirmDeletions: false })));

const tracked = (name: string, tracking: object = {}, spec: object = {}) =>
  shellRun(name, 'true', { tracking, ...spec });

/** Lets a pod that is being stopped exit as a program that uses MLflow's client does. */
async function exitLate(name: string, pod: any) {
  await ns.waitFor('Pod', pod.metadata.name, ({ metadata }) => metadata.deletionTimestamp);
  const { status } = await ns.get('ProjectRun', name);
  await mlflow('runs/update', { run_id: status.tracking.runId, status: 'FINISHED' });
  await kubelet.remove(pod);
}

const mlproject = `
entry_points:
  train:
    parameters: {rate: {type: float, default: 1e-3}, note: string}
    command: train {rate} {note}
`;

test.concurrent('follows a run from scheduled to finished, with links both ways', async ({ expect }) => {
  const experiment = `${ns.name} o'clock & "more"`;
  const project = { mlproject, entryPoint: 'train', parameters: { note: "it's $(HOME)", seed: 7, fast: true } };
  const tracking = { experiment, parentRunId: 'abc', tags: { team: 'vision', fold: 3 } };
  await ns.create(projectRun('whole', { image: BUSYBOX, project, tracking }));

  const pod = await kubelet.nextPod('whole');
  const { run, record } = await trackedIn(ns, 'whole', 'Pending');
  const id = await experimentId(experiment);
  expect(record).toMatchObject({ status: 'SCHEDULED', run_name: 'whole', experiment_id: id });
  expect(record.params).toEqual({});
  expect(record.tags).toMatchObject({
    'projectrun.dev/param.rate': '1e-3',
    team: 'vision',
    fold: '3',
    'mlflow.parentRunId': 'abc',
    'mlflow.project.entryPoint': 'train',
    'projectrun.dev/name': 'whole',
    'projectrun.dev/namespace': ns.name,
    'projectrun.dev/uid': run.metadata.uid,
  });
  expect(run.status.tracking.url).toBe(`https://mlflow.example/#/experiments/${id}/runs/${record.run_id}`);
  expect(variablesOf(pod)).toMatchObject({
    MLFLOW_RUN_ID: record.run_id,
    MLFLOW_EXPERIMENT_ID: id,
    MLFLOW_TRACKING_URI: 'http://mlflow.mlflow:5000',
  });

  const running = await kubelet.start(pod);
  expect((await trackedIn(ns, 'whole', 'Running')).record.status).toBe('RUNNING');
  await mlflow('runs/set-tag', { run_id: record.run_id, key: 'team', value: 'set by the code' });

  await kubelet.finish(running);
  const ended = await trackedIn(ns, 'whole', 'Succeeded');
  expect(ended.record).toMatchObject({
    status: 'FINISHED',
    start_time: Date.parse(run.metadata.creationTimestamp),
    end_time: Date.parse(ended.run.status.finishTime),
    tags: { team: 'set by the code', 'mlflow.docker.image.id': ended.run.status.image.split('@')[1] },
  });
  expect(ended.record.params).toEqual({ rate: '1e-3', note: "it's $(HOME)", seed: '7', fast: 'true' });
  const firstEnded = ns.history('whole').find((version) => version.status?.phase === 'Succeeded');
  expect(condition(firstEnded, 'Tracked')).toMatchObject({ status: 'False', reason: 'Syncing' });
  await ns.waitForRun('whole', hasNoFinalizer);
});

test.concurrent('overrules the FINISHED of code that was then killed for its memory', async ({ expect }) => {
  await ns.create(tracked('oom'));
  const pod = await kubelet.start('oom');
  const { record } = await trackedIn(ns, 'oom', 'Running');
  expect(record.experiment_id).toBe('0');
  await mlflow('runs/update', { run_id: record.run_id, status: 'FINISHED' });
  await kubelet.finish(pod, { exitCode: 137, reason: 'OOMKilled' });
  expect((await trackedIn(ns, 'oom', 'Failed')).record).toMatchObject({
    status: 'FAILED',
    tags: { 'projectrun.dev/reason': 'OOMKilled' },
  });
});

const stops = {
  cancel: (name: string) => ns.patch('ProjectRun', name, { spec: { cancel: true } }),
  delete: (name: string) => ns.delete('ProjectRun', name),
  'delete-foreground': (name: string) => ns.delete('ProjectRun', name, { propagationPolicy: 'Foreground' }),
};

test.concurrent.for(Object.entries(stops))('writes KILLED after the last pod: %s', async ([name, stop], { expect }) => {
  const project = { entryPoint: 'a.py', parameters: { rate: '1e-3' } };
  await ns.create(projectRun(name, { image: BUSYBOX, project, tracking: {} }));
  const pod = await kubelet.start(name);
  const { record } = await trackedIn(ns, name, 'Running');
  await stop(name);
  expect((await trackedIn(ns, name, 'Stopping')).record.status).toBe('RUNNING');
  await exitLate(name, pod);
  await (name === 'cancel' ? trackedIn(ns, name, 'Cancelled') : ns.waitForGone('ProjectRun', name));
  expect(await mlflowRun(record.run_id)).toMatchObject({ status: 'KILLED', params: { rate: '1e-3' } });
});

test.concurrent('is SCHEDULED while suspended, and RUNNING again for a retry', async ({ expect }) => {
  await ns.create(tracked('again', { runName: 'Second try' }, { retries: 1, suspend: true }));
  const { record } = await trackedIn(ns, 'again', 'Suspended');
  expect(record).toMatchObject({ status: 'SCHEDULED', run_name: 'Second try' });
  await ns.patch('ProjectRun', 'again', { spec: { suspend: false } });
  const first = await kubelet.start('again');
  await trackedIn(ns, 'again', 'Running');
  await mlflow('runs/update', { run_id: record.run_id, status: 'FAILED' });
  await kubelet.finish(first, { exitCode: 1 });
  await ns.waitForRun('again', { reason: 'Retrying' });
  expect((await trackedIn(ns, 'again', 'Running')).record.status).toBe('RUNNING');
  expect(variablesOf(await kubelet.nextPod('again')).MLFLOW_RUN_ID).toBe(record.run_id);
});

test.concurrent('overrules a program that exits as it is suspended', async ({ expect }) => {
  await ns.create(tracked('paused'));
  const pod = await kubelet.start('paused');
  await trackedIn(ns, 'paused', 'Running');
  await ns.patch('ProjectRun', 'paused', { spec: { suspend: true } });
  await exitLate('paused', pod);
  expect((await trackedIn(ns, 'paused', 'Suspended')).record.status).toBe('SCHEDULED');
});

test.concurrent('overrules a program that exits after its Job went back to the queue', async ({ expect }) => {
  await ns.create(shellRun('evicted', 'true', { tracking: {} }, { labels: { 'kueue.x-k8s.io/queue-name': 'gpus' } }));
  const { jobName } = (await ns.waitForRun('evicted', (run) => run.status?.jobName)).status;
  await ns.patch('Job', jobName, { spec: { suspend: false } });
  const pod = await kubelet.start('evicted');
  await trackedIn(ns, 'evicted', 'Running');
  await ns.patch('Job', jobName, { spec: { suspend: true } });
  await ns.waitForRun('evicted', untrackedFor('WaitingForPods'));
  await exitLate('evicted', pod);
  expect((await trackedIn(ns, 'evicted', 'Pending')).record.status).toBe('SCHEDULED');
});

test.concurrent('overrules a Ray worker that exits after the ending', async ({ expect }) => {
  await ns.create(tracked('ray', {}, { ray: { workerGroups: [{ name: 'cpu', replicas: 1 }] } }));
  const head = await kubelet.start('ray', 'main');
  const worker = await kubelet.start('ray', 'worker');
  await kubelet.finish(head, { exitCode: 1 });
  await ns.waitForRun('ray', untrackedFor('WaitingForPods'));
  await exitLate('ray', worker);
  expect((await trackedIn(ns, 'ray', 'Failed')).record.status).toBe('FAILED');
});

test.concurrent('runs applied together share one new experiment', async ({ expect }) => {
  const names = ['sweep-a', 'sweep-b', 'sweep-c', 'sweep-d'];
  const experiment = `${ns.name}-sweep`;
  await Promise.all(names.map((name) => ns.create(tracked(name, { experiment }, { suspend: true }))));
  await Promise.all(names.map((name) => trackedIn(ns, name, 'Suspended')));
  const records = await mlflowRunsIn(await experimentId(experiment));
  expect(records.map((record) => record.run_name).sort()).toEqual(names);
});

test.concurrent('logs more parameters than a batch holds, and warns of those it cannot', async ({ expect }) => {
  const many = Object.fromEntries(Array.from({ length: 150 }, (_, index) => [`p${index}`, String(index)]));
  const parameters = { ...many, 'größe/a b': '', 'a+b': 'x', long: 'x'.repeat(6001) };
  await ns.create(projectRun('many', { image: BUSYBOX, project: { entryPoint: 'a.py', parameters }, tracking: {} }));
  await kubelet.finish(await kubelet.start('many'));
  const { run, record } = await trackedIn(ns, 'many', 'Succeeded');
  expect(record.params).toEqual({ ...many, 'größe/a b': '', long: 'x'.repeat(6000) });
  expect(run.status.warnings).toEqual([
    expect.stringContaining('"a+b" not logged'),
    expect.stringContaining('"long" cut by MLflow'),
  ]);
});

test.concurrent('takes tracking from a template', async ({ expect }) => {
  const spec = { tracking: { tags: { from: 'template' } } };
  await ns.create({ ...projectRun('defaults', spec), kind: 'ProjectRunTemplate' });
  await ns.create(shellRun('templated', 'true', { templateRef: { name: 'defaults' } }));
  await kubelet.finish(await kubelet.start('templated'));
  expect((await trackedIn(ns, 'templated', 'Succeeded')).record).toMatchObject({
    status: 'FINISHED',
    tags: { from: 'template' },
  });
});

test.concurrent('records a run that fails before it has a Job', async ({ expect }) => {
  const project = { mlproject, entryPoint: 'train', parameters: { rate: '0.1' } };
  await ns.create(projectRun('invalid', { image: BUSYBOX, project, tracking: {} }));
  expect((await trackedIn(ns, 'invalid', 'Failed')).record).toMatchObject({
    status: 'FAILED',
    params: { rate: '0.1' },
    tags: { 'projectrun.dev/reason': 'InvalidSpec', 'projectrun.dev/message': expect.stringContaining('"note"') },
  });
});

test.concurrent('records a run that fails on its source, after MLflow had it as scheduled', async ({ expect }) => {
  const source = { configMap: { name: 'no-project' } };
  await ns.create(projectRun('late-invalid', { image: BUSYBOX, source, project: {}, tracking: {} }));
  await trackedIn(ns, 'late-invalid', 'Pending');
  await ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: source.configMap, data: { 'train.py': '' } });
  expect((await trackedIn(ns, 'late-invalid', 'Failed')).record.status).toBe('FAILED');
});

test.concurrent('waits for a deleted experiment to be restored', async ({ expect }) => {
  const experiment = `${ns.name}-deleted`;
  const { experiment_id } = await mlflow('experiments/create', { name: experiment });
  await mlflow('experiments/delete', { experiment_id });
  await ns.create(tracked('restored', { experiment }));
  const { status } = await ns.waitForRun('restored', untrackedFor('ExperimentDeleted'));
  expect(status).toMatchObject({ phase: 'Pending', reason: 'WaitingForTracking' });
  expect(status.message).toContain(`is deleted: restore it (mlflow experiments restore -x ${experiment_id})`);
  await mlflow('experiments/restore', { experiment_id });
  expect(variablesOf(await kubelet.nextPod('restored')).MLFLOW_EXPERIMENT_ID).toBe(experiment_id);
});

test.concurrent('names an unknown experiment ID, and lets that run be deleted at once', async ({ expect }) => {
  await ns.create(tracked('unknown', { experimentId: '987654' }));
  const { status } = await ns.waitForRun('unknown', untrackedFor('ExperimentNotFound'));
  expect(status.message).toContain('no experiment "987654"');
  await ns.delete('ProjectRun', 'unknown');
  await ns.waitForGone('ProjectRun', 'unknown');
});

test.concurrent('a run that was deleted in MLflow ends as usual, and says so', async ({ expect }) => {
  await ns.create(tracked('erased'));
  const pod = await kubelet.start('erased');
  const { record } = await trackedIn(ns, 'erased', 'Running');
  await mlflow('runs/delete', { run_id: record.run_id });
  await kubelet.finish(pod);
  await ns.waitForRun('erased', 'Succeeded');
  expect(condition(await ns.waitForRun('erased', hasNoFinalizer), 'Tracked')).toMatchObject({
    status: 'False',
    reason: 'RunDeleted',
  });
});

test.concurrent('refuses our own tags', async ({ expect }) => {
  await ns.create(tracked('reserved', { tags: { 'projectrun.dev/uid': 'another' } }));
  const run = await ns.waitForRun('reserved', { phase: 'Failed', reason: 'InvalidSpec' });
  expect(run.status.message).toContain('"projectrun.dev/uid" is under projectrun.dev/, which is reserved');
  expect([run.status.tracking, run.metadata.finalizers]).toEqual([undefined, undefined]);
});

test.concurrent('fails a run from a namespace that is not tracked', async ({ expect }) => {
  const other = ns.others[0]!;
  await other.create(tracked('outside'));
  const { status } = await other.waitForRun('outside', { phase: 'Failed', reason: 'TrackingNotConfigured' });
  expect(status.message).toContain(`namespace "${other.name}": add it to --tracking-namespaces`);
  expect(await other.jobs('outside')).toEqual([]);
});
