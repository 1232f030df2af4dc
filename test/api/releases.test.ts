// test/releases/fixtures holds objects as each released operator stored them. Every later one must open them whole.
// To record the version in package.json: SAVE_RELEASE=1 npm test -- test/api/releases.test.ts -t stores
import { beforeAll, describe, expect, test } from 'vitest';
import { BUSYBOX, condition, projectRun, shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { mlflowServer } from '../support/mlflow.tools.js';
import { driveTo, phases } from '../support/phases.js';
import { rayCluster } from '../support/ray.js';
import { releases, saveRelease } from '../support/releases.js';
import { BUILDS, configMap } from '../support/source-objects.js';
import { runViewer, viewerLabel } from '../support/viewers.js';

const phasesOf = (objects: any[]) => new Set(objects.map(({ kind, status }) => `${kind} ${status?.phase ?? ''}`));
const everyKindAndPhase = new Set([
  ...phases.map((phase) => `ProjectRun ${phase}`),
  ...['Pending', 'Ready', 'Expired', 'Failed'].map((phase) => `RunViewer ${phase}`),
  'ProjectRunTemplate ',
]);

describe.for(releases())('what $version stored', ({ objects }) => {
  const ns = useNamespace({ operator: false });
  const ofKind = (wanted: string) => objects.filter(({ kind }) => kind === wanted);

  beforeAll(async () => {
    // Generations begin again at 1, so a copied status breaks the invariants until the operator has stamped it.
    ns.close();
    for (const { status, ...object } of objects) {
      await ns.create(object);
      if (status) await ns.patch(object.kind, object.metadata.name, { status }, 'status');
    }
  });

  test('comes back whole from the API server', async () => {
    expect(phasesOf(objects)).toEqual(everyKindAndPhase);
    for (const { kind, metadata, spec, status } of objects) {
      const stored = await ns.get(kind, metadata.name);
      expect({ spec: stored.spec, status: stored.status }).toEqual({ spec, status });
    }
  });

  test('is understood by the operator: endings stay, nothing runs twice, and what waited goes on', async () => {
    await ns.startOperator();
    for (const { metadata, status } of ofKind('ProjectRun')) {
      const settled = (check: (status: any) => unknown) =>
        ns.waitFor('ProjectRun', metadata.name, (run) => run.status.observedGeneration === 1 && check(run.status));
      if (status.finishTime) {
        const { conditions, observedGeneration, tensorboard, ...record } = status;
        expect((await settled(() => true)).status).toMatchObject(record);
      } else if (status.jobName) {
        // Its Job was not kept with it.
        const reason = status.phase === 'Stopping' ? status.reason : 'JobDeleted';
        expect((await settled(({ finishTime }) => finishTime)).status.reason).toBe(reason);
      } else {
        await ns.patch('ProjectRun', metadata.name, { spec: { suspend: false } });
        await ns.waitFor('ProjectRun', metadata.name, (run) => run.status.jobName);
      }
    }
    const jobs = await ns.list('Job', { 'projectrun.dev/role': 'main' });
    expect(jobs.map(({ metadata }) => metadata.labels['projectrun.dev/run'])).toEqual(['held']);

    for (const { metadata } of ofKind('RunViewer').filter(({ status }) => status.phase !== 'Failed')) {
      await ns.waitForList('Deployment', viewerLabel(metadata.name), (deployments) => deployments.length === 1);
    }
  });
});

describe('this version', () => {
  const ns = useNamespace();
  const kubelet = standInKubelet(ns, { confirmDeletions: false });
  const mlproject = 'entry_points: {fit: {parameters: {rate: float}, command: "fit {rate}"}}';

  async function make(name: string, phase: string, spec: object = {}) {
    await ns.create(shellRun(name, 'train', spec));
    await driveTo(ns, kubelet, name, phase);
  }

  async function fromTemplate() {
    const env = [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'hub', key: 'token' } } }];
    const spec = {
      image: BUSYBOX,
      env,
      resources: { limits: { cpu: 1, memory: '1Gi' } },
      retries: 2,
      timeout: '1h30m',
    };
    await ns.create({ ...projectRun('defaults', spec), kind: 'ProjectRunTemplate' });
    await ns.create(projectRun('held', { templateRef: { name: 'defaults' }, command: ['train'], suspend: true }));
    await ns.waitForRun('held', 'Suspended');
  }

  async function builtAndTracked() {
    await mlflowServer.start();
    await ns.create(
      projectRun('built-and-tracked', {
        image: BUSYBOX,
        source: { git: { url: 'https://git.example/train', revision: 'main', subPath: 'project' } },
        build: { repository: 'registry.example/train' },
        project: { mlproject, entryPoint: 'fit', parameters: { rate: 0.1, note: '1.0', fast: true } },
        tracking: { experiment: 'release', runName: 'first', tags: { team: 'vision', seed: 7 } },
        tensorboard: { logdir: 's3://logs/release', expiresAfter: '7d' },
        startTimeout: '1d',
        ttlAfterFinished: '52w',
      }),
    );
    await kubelet.finish(await kubelet.nextPod('built-and-tracked', 'prepare'), { message: 'c'.repeat(40) });
    const [builder] = await ns.waitForList('Pod', BUILDS, (pods) => pods.length === 1);
    await kubelet.finish(builder, { message: `sha256:${'d'.repeat(64)}` });
    await kubelet.finish(await kubelet.start('built-and-tracked', 'main'));
    await ns.waitForRun(
      'built-and-tracked',
      (run) => run.status.phase === 'Succeeded' && condition(run, 'Tracked').status === 'True',
    );
  }

  async function distributed() {
    await ns.create(configMap('code', { 'train.py': 'print()' }));
    await make('torch', 'Running', {
      torch: { nodes: 2, processesPerNode: 4 },
      source: { configMap: { name: 'code' } },
    });
    const ray = rayCluster(ns, 'ray');
    await ray.launch(kubelet, { autoscale: true, workerGroups: [{ name: 'cpu', replicas: 1, maxReplicas: 4 }] });
    await kubelet.start('ray', 'worker');
    await ray.group({ ready: 1 });
  }

  async function viewer(phase: string, spec: object = {}) {
    const name = phase.toLowerCase();
    await ns.create(runViewer(name, { logdir: 's3://logs/all', ...spec }));
    if (phase === 'Ready') await kubelet.start((await ns.waitForList('Pod', viewerLabel(name), (pods) => pods[0]))[0]);
    await ns.waitFor('RunViewer', name, ({ status }) => status.phase === phase);
  }

  test('stores objects of every kind and phase', async () => {
    await ns.create(shellRun('invalid', 'train', { jobTemplate: { spec: { misspelt: 1 } } }));
    await Promise.all([
      ...phases.map((phase) => make(phase.toLowerCase(), phase)),
      ...[fromTemplate(), builtAndTracked(), distributed(), ns.waitForRun('invalid', 'Failed')],
      ...[viewer('Pending'), viewer('Ready'), viewer('Expired', { expiresAfter: '1s' })],
      viewer('Failed', { podTemplate: { spec: { misspelt: 1 } } }),
    ]);
    const lists = await Promise.all(['ProjectRunTemplate', 'ProjectRun', 'RunViewer'].map((kind) => ns.list(kind)));
    const objects = lists.flat().map(({ metadata: { name, labels, annotations }, apiVersion, kind, spec, status }) => {
      return { apiVersion, kind, metadata: { name, labels, annotations }, spec, status };
    });
    expect(phasesOf(objects)).toEqual(everyKindAndPhase);
    if (process.env.SAVE_RELEASE) saveRelease(objects);
  });
});
