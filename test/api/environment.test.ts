import { createHash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BUSYBOX, projectRun, runLabel, scratchDir, standInKubelet, useNamespace } from '../harness/index.js';
import { runFiles } from '../support/environments.js';
import { writeFiles, type Files } from '../support/files.js';
import { evict } from '../support/interruptions.js';
import { startLogNode } from '../support/log-node.js';
import { variablesOf } from '../support/mlflow.js';
import { withPod } from '../support/source-objects.js';

const node = await startLogNode();
afterAll(() => node.stop());
const ns = useNamespace({
  operator: { env: { PROJECTRUN_INDEX_URL: 'https://mirror.example/simple', PROJECTRUN_INDEX_SECRET: 'mirror' } },
});
let kubelet: ReturnType<typeof standInKubelet>;
beforeAll(() => void (kubelet = standInKubelet(ns, { node: node.name })));

const FILES = { 'requirements.txt': 'alpha' };
const command = ['python', 'train.py'];
const INSTALLER = 'projectrun-environment';

/** Ends the resolving pod as the installer does. */
async function resolve(name: string) {
  const pod = await kubelet.start(name, 'prepare');
  const line = 'lock: requirements.txt alpha==1.0';
  node.logOf(pod.metadata.name).print('Resolving', line);
  await kubelet.finish(pod, { message: `${createHash('sha256').update(`${line}\n`).digest('hex')} 3.12.1 \n` });
  return pod;
}

describe.concurrent('an environment', () => {
  test("is resolved on the run's nodes without its GPUs, and each Secret's password is for its own addresses", async () => {
    const environment = {
      extraIndexUrls: ['https://own.example:8443/simple'],
      secretRef: { name: 'own' },
      cache: { claimName: 'packages' },
    };
    const spec = {
      command,
      environment,
      resources: { limits: { 'nvidia.com/gpu': 1 } },
      ...withPod({ nodeSelector: { pool: 'gpu' } }),
    };
    await runFiles(ns, 'placed', FILES, spec);
    const resolver = await resolve('placed');
    expect([resolver.spec.nodeSelector, resolver.spec.containers[0].resources.limits]).toEqual([
      { pool: 'gpu' },
      undefined,
    ]);
    expect(resolver.spec.securityContext.fsGroup).toBe(65534);
    expect(variablesOf(resolver)).toMatchObject({
      CONDA_OVERRIDE_CUDA: '12.9',
      INSTALL_INDEX_URL: 'https://mirror.example/simple',
      INSTALL_LOGINS: expect.stringMatching(
        /^\/projectrun\/run-login own.example\n\/projectrun\/index-login mirror.example/,
      ),
    });

    const { spec: pod } = await kubelet.nextPod('placed', 'main');
    const secrets = pod.volumes.filter((volume: any) => volume.secret).map(({ name }: any) => name);
    const mountsOne = ({ volumeMounts }: any) => volumeMounts.some(({ name }: any) => secrets.includes(name));
    expect([...pod.initContainers, ...pod.containers].filter(mountsOne).map(({ name }) => name)).toEqual([INSTALLER]);
    expect((await ns.get('ProjectRun', 'placed')).status.environment).toMatchObject({ python: '3.12.1' });
  });

  test('is resolved again after an eviction, and a cancel leaves no pod', async () => {
    await runFiles(ns, 'cancelled', FILES, { command });
    await evict(ns, await kubelet.start('cancelled', 'prepare'));
    await kubelet.start('cancelled', 'prepare');
    await ns.patch('ProjectRun', 'cancelled', { spec: { cancel: true } });
    await ns.waitForRun('cancelled', 'Cancelled');
    expect(await ns.pods('cancelled')).toEqual([]);
  });

  test('gives up resolving at its timeout, and on a lock that does not arrive whole', async () => {
    await runFiles(ns, 'cut', FILES, { command, environment: { timeout: '8s' } });
    await kubelet.finish(await kubelet.start('cut', 'prepare'), { message: `${'0'.repeat(64)} 3.12.1` });
    const { status } = await ns.waitForRun('cut', { phase: 'Failed', reason: 'EnvironmentFailed' });
    expect(status.message).toContain('gave up after 8s (environment.timeout)');
    expect(status.environment.lock).toBeUndefined();
  });

  test("that outgrows the pod's disk fails for that", async () => {
    await runFiles(ns, 'full', FILES, { command });
    await resolve('full');
    const pod = await kubelet.nextPod('full', 'main');
    await kubelet.bind(pod);
    const ended = (name: string, exitCode: number) => ({
      name,
      image: 'x',
      imageID: '',
      ready: false,
      restartCount: 0,
      state: { terminated: { exitCode } },
    });
    await kubelet.setStatus(pod, {
      phase: 'Failed',
      reason: 'Evicted',
      message: 'Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. ',
      initContainerStatuses: [ended('projectrun-source', 0), ended(INSTALLER, 143)],
    });
    const { status } = await ns.waitForRun('full', { phase: 'Failed', reason: 'EnvironmentFailed' });
    expect(status.message).toContain('give the run more ephemeral-storage');
  });

  test('adds nothing to a run that has an image and does not ask for one', async () => {
    await runFiles(ns, 'plain', { 'requirements.txt': 'not = valid' }, { command, image: BUSYBOX });
    const pod = await kubelet.nextPod('plain');
    expect(JSON.stringify(pod)).not.toContain(INSTALLER);
    expect((await ns.get('ProjectRun', 'plain')).status.environment).toBeUndefined();
  });

  test.for<[string, Files, object, string]>([
    ['malformed', { 'conda.yaml': 'dependencies:\n- a: b' }, { command }, 'conda.yaml, line 2'],
    ['commandless', FILES, {}, 'needs command or project'],
    ['sourceless', FILES, { command, image: BUSYBOX, source: undefined, environment: {} }, 'needs source'],
  ])('that is %s is refused before any Job is made', async ([name, files, spec, why]) => {
    await runFiles(ns, name, files, spec);
    expect((await ns.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec' })).status.message).toContain(why);
    expect(await ns.list('Job', runLabel(name))).toEqual([]);
  });

  test.for([
    [{ python: 3.1 }, 'must be of type string'],
    [{ indexUrl: 'https://me:pass@x.example' }, 'no login'],
    [{ file: '../a.txt' }, 'relative path'],
  ] as const)('with %j is refused by the API server', async ([environment, why]) => {
    const run = projectRun('refused', { source: { configMap: { name: 'a' } }, environment });
    await expect(ns.create(run)).rejects.toThrow(why);
  });
});

test.concurrent.for<[Files, string]>([
  [
    { 'requirements.txt': '-r more/base.txt', 'more/base.txt': 'a\nb=1' },
    'more/base.txt, line 2: "b=1" is not a requirement',
  ],
  [
    { 'requirements.txt': 'a\n-c limits.txt', 'limits.txt': '', '.gitignore': 'limits.txt' },
    'line 2: "-c limits.txt" names a file that is not among those sent',
  ],
  [{ 'python_env.yaml': 'python: [3]' }, 'python_env.yaml, line 1'],
  [{ 'other.py': '', 'main.py': '' }, 'has no MLproject file'],
])('run refuses %j before anything is uploaded', async ([files, why]) => {
  const folder = writeFiles(scratchDir('project'), { 'train.py': '', ...files });
  const { exitCode, stderr } = await ns.cli(['run', folder, '--name', 'never']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(why)]);
  expect((await ns.list('ConfigMap')).filter(({ metadata }) => metadata.name.startsWith('never'))).toEqual([]);
});
