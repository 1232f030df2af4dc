// Kueue itself is not here. These tests make the edits that it makes to a Job.
import { expect, test } from 'vitest';
import { shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { secondsBetween, untilSecondsAfter } from '../support/clock.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);
const labels = { 'kueue.x-k8s.io/queue-name': 'gpus', 'kueue.x-k8s.io/priority-class': 'low' };
const edit = (name: string, spec: object) => ns.patch('ProjectRun', name, { spec });

function create(name: string, spec: object = {}) {
  const run = shellRun(name, 'train', spec);
  run.metadata.labels = { ...labels, team: 'vision' };
  return ns.create(run);
}

async function queuedJob(name: string) {
  const { status } = await ns.waitForRun(name, (run) => run.status.reason === 'Queued' && !!run.status.jobName);
  expect(status).toMatchObject({ phase: 'Pending', message: expect.stringContaining('gpus') });
  return ns.waitFor('Job', status.jobName, (job) => job.spec.suspend);
}

const admit = (job: any) =>
  ns.patch('Job', job.metadata.name, {
    spec: { suspend: false, template: { spec: { nodeSelector: { flavor: 'a100' } } } },
  });
const preempt = (job: any) => ns.patch('Job', job.metadata.name, { spec: { suspend: true } });

test.concurrent('a run is Queued until admitted and again when preempted, and Kueue’s edits stay', async () => {
  await create('queued');
  const job = await queuedJob('queued');
  expect(job.metadata.labels).toMatchObject(labels);
  expect(job.metadata.labels).not.toHaveProperty('team');
  expect(await ns.pods('queued')).toEqual([]);

  await admit(job);
  expect((await kubelet.start('queued')).spec.nodeSelector).toEqual({ flavor: 'a100' });
  await ns.waitForRun('queued', 'Running');
  await preempt(job);
  await queuedJob('queued');
  await ns.waitForPods('queued', (pods) => pods.length === 0);

  await admit(job);
  await kubelet.finish(await kubelet.start('queued'), { exitCode: 0 });
  await ns.waitForRun('queued', 'Succeeded');
  // Its creation and our three edits: nobody else touched the spec.
  expect((await ns.get('Job', job.metadata.name)).metadata.generation).toBe(4);
});

test.concurrent('time in the queue does not count towards startTimeout, and time after admission does', async () => {
  await create('patient');
  const job = await queuedJob('patient');
  const allowed =
    Math.ceil((Date.now() - Date.parse((await ns.get('ProjectRun', 'patient')).metadata.creationTimestamp)) / 1000) + 3;
  await edit('patient', { startTimeout: `${allowed}s` });
  await untilSecondsAfter(5);
  expect((await ns.get('ProjectRun', 'patient')).status.reason).toBe('Queued');

  const admitted = new Date().toISOString();
  await admit(job);
  const { status } = await ns.waitForRun('patient', { phase: 'Failed', reason: 'StartTimedOut' });
  expect(secondsBetween(admitted, status.finishTime)).toBeGreaterThan(1);
});

test.concurrent('suspend delays the Job’s creation, and afterwards only warns', async () => {
  await create('held', { suspend: true });
  await ns.waitForRun('held', 'Suspended');
  expect(await ns.jobs('held')).toEqual([]);

  await edit('held', { suspend: false });
  const job = await queuedJob('held');
  await admit(job);
  await kubelet.start('held');
  await ns.waitForRun('held', 'Running');
  await edit('held', { suspend: true });
  const { status } = await ns.waitForRun('held', { observedGeneration: 3 });
  expect(status).toMatchObject({
    phase: 'Running',
    warnings: [expect.stringMatching(/suspend.*Kueue|Kueue.*suspend/)],
  });
  expect((await ns.get('Job', job.metadata.name)).spec.suspend).toBe(false);
});

test.concurrent('the queue label may be on the Job template instead', async () => {
  const run = shellRun('on-template', 'train');
  run.spec.jobTemplate.metadata = { labels };
  await ns.create(run);
  expect((await queuedJob('on-template')).metadata.labels).toMatchObject(labels);
});

test.concurrent('a Job that Kueue labels by itself, for a default queue, is also left to it', async () => {
  await ns.create(shellRun('defaulted', 'train'));
  const [job] = await ns.waitForList('Job', { 'projectrun.dev/run': 'defaulted' }, (jobs) => jobs.length === 1);
  await ns.patch('Job', job.metadata.name, { metadata: { labels }, spec: { suspend: true } });
  expect((await queuedJob('defaulted')).metadata.generation).toBe(2);
});

test.concurrent('a queued run can be cancelled', async () => {
  await create('cancelled');
  const job = await queuedJob('cancelled');
  await edit('cancelled', { cancel: true });
  await ns.waitForRun('cancelled', 'Cancelled');
  await ns.waitForGone('Job', job.metadata.name);
});
