import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort, projectRun, ROOT, runLabel, until, useNamespace } from '../harness/index.js';
import { oldRayImage, rayImage } from '../support/distributed.tools.js';
import { groupOf, rayCluster, rayRun } from '../support/ray.js';

const ns = useNamespace();
const slow = { timeout: 300_000 };
const applyExample = (file: string) => ns.kubectl(['apply', '-f', join(ROOT, 'examples', file)]);

test('the example runs tasks on two groups, and its workers go when the driver ends', slow, async () => {
  await applyExample('ray.yaml');
  await ns.waitForRun('ray-groups', 'Succeeded', slow);
  const log = await ns.logs('ray-groups');
  expect(log).toMatch(/loading on ray-groups-\w+-loaders-1/);
  expect(log).toMatch(/training on ray-groups-\w+-trainers-1/);
  expect(log).toContain('total 780');
  await rayCluster(ns, 'ray-groups').workers();
});

test("in the example, Ray's autoscaler takes a group from 0 to 2 and back", slow, async () => {
  await applyExample('ray-autoscale.yaml');
  const { metadata } = await ns.waitForRun('ray-autoscale', 'Succeeded', slow);
  expect(await ns.logs('ray-autoscale')).toMatch(/simulating on \S+-simulators-1 \S+-simulators-2\n/);
  const underOneHead = ns.history('ray-autoscale').filter(({ status }) => status.ray?.headPod);
  const sizes = underOneHead.map((run) => groupOf(run).desired);
  expect([sizes[0], Math.max(...sizes), sizes.at(-1)]).toEqual([0, 2, 0]);
  expect(metadata.generation).toBe(1);
});

test(
  'workers are added, removed by name, replaced when killed and after a retry, and gone after a cancel',
  { timeout: 600_000 },
  async () => {
    const cluster = rayCluster(ns, 'elastic');
    const driver = readFileSync(join(import.meta.dirname, 'fixtures/ray_roll_call.py'), 'utf8');
    const ray = {
      head: { logicalResources: { CPU: 0 } },
      workerGroups: [{ name: 'cpu', logicalResources: { CPU: 1 } }],
    };
    // As under the restricted Pod Security level, and with nowhere to write but what the operator mounts.
    const securityContext = { runAsUser: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false };
    const jobTemplate = {
      spec: {
        template: { spec: { terminationGracePeriodSeconds: 2, containers: [{ name: 'main', securityContext }] } },
      },
    };
    const command = ['python', '-c', driver];
    await ns.create(rayRun('elastic', ray, { image: rayImage.ref, command, jobTemplate, retries: 1 }));
    const tasksRunOn = async (...numbers: number[]) => {
      const pods = await cluster.workers(...numbers);
      await cluster.group({ ready: numbers.length });
      await until('a task on each worker', async () => {
        const log = await ns.logs('elastic');
        return pods.every(({ metadata }) => log.includes(`a task ran on ${metadata.name}.`));
      });
      return pods.map(({ metadata }) => metadata.name);
    };
    const exec = (pod: string, script: string) => ns.kubectl(['exec', pod, '--', 'sh', '-c', script]);

    await cluster.workers(1);
    expect(await ns.cli(['scale', 'elastic', '--replicas', '2'])).toMatchObject({ exitCode: 0 });
    const [first, second] = await tasksRunOn(1, 2);

    expect(await ns.cli(['scale', 'elastic', '--remove', first])).toMatchObject({ exitCode: 0 });
    await cluster.workers(2);

    await exec(second, 'kill -9 $(pidof raylet)');
    await tasksRunOn(3);
    expect((await cluster.group({ failures: 1 })).lastFailure).toContain(second);

    await exec(
      (await ns.get('ProjectRun', 'elastic')).status.ray.headPod,
      'echo 1 >/dev/shm/code && mv /dev/shm/code /dev/shm/exit',
    );
    await tasksRunOn(4);

    expect(await ns.cli(['cancel', 'elastic'])).toMatchObject({ exitCode: 0 });
    expect((await ns.waitForRun('elastic', 'Cancelled')).status.attempts).toBe(2);
    expect(await ns.pods('elastic')).toEqual([]);
    expect(await ns.list('Service', runLabel('elastic'))).toEqual([]);
  },
);

test('an image without Ray fails the run, and says so', async () => {
  await ns.create(projectRun('no-ray', { image: 'busybox', command: ['true'], ray: {} }));
  const { status } = await ns.waitForRun('no-ray', 'Failed');
  expect(status.message).toContain('the image has no ray command');
});

test('an image whose Ray is too old for the autoscaler fails the run, and says so', async () => {
  await ns.create(
    rayRun('old', { autoscale: true, workerGroups: [{ name: 'cpu', maxReplicas: 1 }] }, { image: oldRayImage.ref }),
  );
  expect((await ns.waitForRun('old', 'Failed')).status.message).toContain(
    'has Ray 2.1.0, and autoscale needs 2.2 or later',
  );
});

test.for([['0'], ['1', { name: 'RAY_USAGE_STATS_ENABLED', value: '1' }]] as const)(
  'usage statistics are off unless they are turned on: %s',
  async ([value, variable]) => {
    // This image's `ray` starts nothing, so nothing is sent.
    const spec = {
      image: oldRayImage.ref,
      command: ['sh', '-c', 'echo $RAY_USAGE_STATS_ENABLED'],
      env: variable && [variable],
    };
    await ns.create(rayRun(`usage-${value}`, {}, spec));
    await ns.waitForRun(`usage-${value}`, 'Succeeded');
    expect(await ns.logs(`usage-${value}`)).toBe(`${value}\n`);
  },
);

test('the dashboard opens as the docs say', slow, async ({ onTestFinished }) => {
  const env = [{ name: 'PYTHONPATH', value: '' }];
  const spec = { image: rayImage.ref, command: ['sh', '-c', 'echo driving; exec sleep 600'], env };
  await ns.create(rayRun('dashboard', { head: { logicalResources: { CPU: 0 } } }, spec));
  onTestFinished(() => ns.delete('ProjectRun', 'dashboard'));
  const { status } = await ns.waitForRun('dashboard', 'Running');
  await until('the driver to start', async () => (await ns.logs('dashboard')).includes('driving'), slow);

  const port = await freePort();
  const forward = ns.kubectl(['port-forward', `service/${status.jobName}`, `${port}:8265`], { reject: false });
  onTestFinished(() => void forward.kill());
  const version = await until('the dashboard', () =>
    fetch(`http://127.0.0.1:${port}/api/version`).catch(() => undefined),
  );
  expect(await version.json()).toMatchObject({ ray_version: expect.stringMatching(/^2\.54/) });
});
