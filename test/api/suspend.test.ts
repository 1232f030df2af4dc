import { expect, test } from 'vitest';
import { condition, shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { validate } from '../support/policies.js';
import { untilSecondsAfter } from '../support/clock.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);
const edit = (name: string, spec: object) => ns.patch('ProjectRun', name, { spec });

test.concurrent('a run made suspended has no pod until the field goes', async () => {
  await ns.create(shellRun('held', 'train', { suspend: true }));
  await ns.waitForRun('held', { phase: 'Suspended', reason: 'Suspended' });
  expect(await ns.pods('held')).toEqual([]);

  await edit('held', { suspend: null });
  await kubelet.finish(await kubelet.start('held'), { exitCode: 0 });
  await ns.waitForRun('held', 'Succeeded');
});

test.concurrent('suspending stops the pod, and resuming goes on in the same Job at no cost in retries', async () => {
  await ns.create(shellRun('paused', 'train', { retries: 0 }));
  await kubelet.start('paused');
  const { startTime } = (await ns.waitForRun('paused', 'Running')).status;
  const [job] = await ns.jobs('paused');

  for (let round = 0; round < 2; round++) {
    await edit('paused', { suspend: true });
    await ns.waitForRun(
      'paused',
      (run) => run.status.phase === 'Suspended' && condition(run, 'Suspended')?.status === 'True',
    );
    await ns.waitForPods('paused', (pods) => pods.length === 0);
    await edit('paused', { suspend: false });
    await kubelet.start('paused');
    await ns.waitForRun('paused', { phase: 'Running', reason: 'Running' });
  }

  await kubelet.finish((await ns.pods('paused'))[0], { exitCode: 0 });
  const { status } = await ns.waitForRun('paused', 'Succeeded');
  expect(status).toMatchObject({ startTime, attempts: 1 });
  expect((await ns.jobs('paused')).map(({ metadata }) => metadata.uid)).toEqual([job.metadata.uid]);
});

test.concurrent("a run is resumed where the API server refuses to change a Job's start time", async () => {
  const rule = { apiGroups: ['batch'], resources: ['jobs/status'], operations: ['UPDATE'] };
  // As Kubernetes 1.34.1 validates it.
  const unchanged = 'object.status.?startTime == oldObject.status.?startTime';
  await validate(
    ns,
    'start-time',
    rule,
    `!has(oldObject.status.startTime) || object.spec.suspend || ${unchanged}`,
    'startTime cannot be removed',
  );
  await ns.create(shellRun('refused', 'train'));
  await kubelet.start('refused');
  await ns.waitForRun('refused', 'Running');
  await edit('refused', { suspend: true });
  await ns.waitForRun('refused', 'Suspended');
  // Times are in whole seconds, and a policy takes a moment to come into force.
  await untilSecondsAfter(2);
  await edit('refused', { suspend: false });
  await kubelet.finish(await kubelet.start('refused'));
  await ns.waitForRun('refused', 'Succeeded');
});

test.concurrent.for([false, true])('a suspended run can be cancelled (ran before: %s)', async (ranBefore) => {
  const name = `cancelled-${ranBefore}`;
  await ns.create(shellRun(name, 'train', { suspend: !ranBefore }));
  if (ranBefore) await kubelet.start(name);
  await edit(name, { suspend: true });
  await ns.waitForRun(name, 'Suspended');
  await edit(name, { cancel: true });
  await ns.waitForRun(name, 'Cancelled');
  await ns.waitForList('Job', { 'projectrun.dev/run': name }, (jobs) => jobs.length === 0);
});

test.concurrent('suspending a run that has ended changes nothing', async () => {
  await ns.create(shellRun('ended', 'train'));
  await kubelet.finish(await kubelet.start('ended'), { exitCode: 0 });
  const { finishTime } = (await ns.waitForRun('ended', 'Succeeded')).status;
  await edit('ended', { suspend: true });
  await ns.waitForRun('ended', { observedGeneration: 2, phase: 'Succeeded', finishTime });
  expect((await ns.jobs('ended'))[0].spec.suspend).toBe(false);
});
