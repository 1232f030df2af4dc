import { beforeAll, describe, expect, test } from 'vitest';
import { BUSYBOX, projectRun, runLabel, shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { untilSecondsAfter } from '../support/clock.js';
import { installWorkloads, queueByDefault, setWorkload } from '../support/kueue.js';
import { rayCluster, rayRun } from '../support/ray.js';
import { BUILDS } from '../support/source-objects.js';
import { childOf, runViewer } from '../support/viewers.js';

// The older version, so that the operator has to look for it.
const VERSION = 'v1beta1';
beforeAll(() => installWorkloads(VERSION));
const ns = useNamespace();
beforeAll(() => queueByDefault(ns));
const kubelet = standInKubelet(ns);

const refused = (message: string) => [{ type: 'QuotaReserved', status: 'False', reason: 'Pending', message }];
const evicted = (reason: string, message: string) => [{ type: 'Evicted', status: 'True', reason, message }];
const FULL = refused(
  "couldn't assign flavors to pod set main: insufficient unused quota for cpu in flavor default, 2 more needed",
);
const WHY_FULL = /from queue "default": couldn't assign flavors .* in flavor default$/;
const says =
  (reason: string, words: RegExp) =>
  ({ status }: any) =>
    status.reason === reason && words.test(status.message);
const admit = (job: any) => ns.patch('Job', job.metadata.name, { spec: { suspend: false } });

async function jobOf(labels: Record<string, string>) {
  return (await ns.waitForList('Job', labels, (jobs) => jobs.length > 0))[0];
}

async function queued(name: string, spec = {}) {
  await ns.create(shellRun(name, 'train', spec));
  return jobOf(runLabel(name));
}

test('until something is queued, the operator asks nothing of Kueue', async () => {
  expect(await ns.metrics()).not.toContain('workloads');
});

describe.concurrent('in a namespace with a default queue', () => {
  test("a run gives Kueue's own explanation, and tells a missing queue from a full one", async () => {
    const job = await queued('explained');
    await setWorkload(ns, VERSION, job, {}, refused("LocalQueue default doesn't exist"));
    await ns.waitForRun('explained', says('QueueNotFound', /LocalQueue default doesn't exist; create it/));
    await setWorkload(ns, VERSION, job, {}, FULL);
    await ns.waitForRun('explained', says('Queued', WHY_FULL));
  });

  test('a Workload that is deactivated by hand suspends the run, until it is active again', async () => {
    const job = await queued('paused');
    await setWorkload(ns, VERSION, job, { active: false }, evicted('Deactivated', 'The workload is deactivated'));
    expect((await ns.waitForRun('paused', { phase: 'Suspended', reason: 'Deactivated' })).status.message).toContain(
      'spec.active',
    );
    await setWorkload(ns, VERSION, job, { active: true });
    await admit(job);
    await kubelet.finish(await kubelet.start('paused'));
    await ns.waitForRun('paused', 'Succeeded');
  });

  test.for([
    ['too-long', 'MaximumExecutionTimeExceeded', 'TimedOut'],
    ['rejected', 'AdmissionCheck', 'Deactivated'],
  ])('one that Kueue gives up on ends it: %s', async ([name, cause, reason]) => {
    await setWorkload(
      ns,
      VERSION,
      await queued(name!),
      { active: false },
      evicted(`DeactivatedDueTo${cause}`, 'so says Kueue'),
    );
    expect((await ns.waitForRun(name!, { phase: 'Failed', reason })).status.message).toContain('so says Kueue');
  });

  test('preparing and building say that they are queued, and that time counts towards no limit', async () => {
    const source = { git: { url: 'https://git.example/model.git' } };
    await ns.create(projectRun('built', { image: BUSYBOX, source, build: { repository: 'registry.example/model' } }));
    const steps = [
      [runLabel('built'), 'a'.repeat(40), (status: any) => status.source?.preparingSince],
      [BUILDS, `sha256:${'b'.repeat(64)}`, (status: any) => status.build?.buildingSince],
    ] as const;
    for (const [labels, message, clock] of steps) {
      const job = await jobOf(labels);
      await setWorkload(ns, VERSION, job, {}, FULL);
      const { status } = await ns.waitForRun(
        'built',
        ({ status }) => says('Queued', WHY_FULL)({ status }) && (labels === BUILDS) === Boolean(status.build),
      );
      expect([clock(status), status.waitingSince]).toEqual([undefined, undefined]);
      await ns.patch('ProjectRun', 'built', { spec: { startTimeout: '1s' } });
      await untilSecondsAfter(3);
      await ns.patch('ProjectRun', 'built', { spec: { startTimeout: null } });
      await admit(job);
      await ns.waitForRun('built', (run) => clock(run.status));
      const [pod] = await ns.waitForList('Pod', { 'job-name': job.metadata.name }, (pods) => pods.length > 0);
      await kubelet.finish(await kubelet.start(pod), { message });
    }
    await ns.waitForRun('built', (run) => run.status.jobName);
  });

  test('so does a viewer', async () => {
    await ns.create(runViewer('viewer', { logdir: 's3://logs' }));
    await setWorkload(ns, VERSION, await childOf(ns, 'viewer', 'Pod'), {}, FULL);
    await ns.waitFor('RunViewer', 'viewer', says('Queued', WHY_FULL));
  });

  test("and a group of Ray's workers, which go on once they are admitted", async () => {
    const cluster = rayCluster(ns, 'ray');
    await ns.create(rayRun('ray', { workerGroups: [{ name: 'cpu' }] }));
    await admit(await jobOf(runLabel('ray')));
    await kubelet.start('ray', 'main');
    const [worker] = await cluster.workers(1);
    await setWorkload(ns, VERSION, worker, {}, FULL);
    await ns.waitForRun('ray', (run) => says('Queued', WHY_FULL)({ status: run.status.ray.workerGroups[0] }));
    await kubelet.start(await ns.patch('Pod', worker.metadata.name, { spec: { schedulingGates: null } }));
    await cluster.group({ ready: 1 });
  });
});
