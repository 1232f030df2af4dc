import { beforeAll, describe, expect, test } from 'vitest';
import { BUSYBOX, condition, projectRun, shellRun, standInKubelet, until, useNamespace } from '../harness/index.js';

const ns = useNamespace();
let kubelet: ReturnType<typeof standInKubelet>;
beforeAll(() => {
  kubelet = standInKubelet(ns, { confirmDeletions: false });
});

async function startRun(name: string, spec = {}) {
  await ns.create(shellRun(name, 'true', spec));
  const pod = await kubelet.start(name);
  return { pod, run: await ns.waitForRun(name, 'Running') };
}

const cancel = (name: string, value = true) => ns.patch('ProjectRun', name, { spec: { cancel: value } });
const caughtUp = (name: string) =>
  ns.waitForRun(name, (run) => run.status.observedGeneration === run.metadata.generation);
const podIsLeaving = (name: string) => ns.waitForPods(name, ([pod]) => pod.metadata.deletionTimestamp);

describe.concurrent('status', () => {
  test('is Pending while the Job has no running pod, then follows the Job to its end', async () => {
    const { metadata } = await ns.create(shellRun('followed', 'true', {}, { labels: { team: 'vision' } }));
    const waiting = await kubelet.nextPod('followed');
    const pending = await ns.waitForRun('followed', (run) => run.status.jobName);
    expect(pending.status).toMatchObject({ phase: 'Pending', reason: 'Starting', observedGeneration: 1 });
    expect(pending.status.startTime).toBeUndefined();

    const pod = await kubelet.start(waiting);
    const running = await ns.waitForRun('followed', 'Running');
    expect(running.status.startTime).toBe(pod.status.containerStatuses[0].state.running.startedAt);
    expect(running.status.image).toBe(pod.status.containerStatuses[0].imageID);

    await kubelet.finish(pod);
    const run = await ns.waitForRun('followed', 'Succeeded');
    const [job] = await ns.jobs('followed');
    expect(job.status.conditions.map(({ type }: any) => type)).toEqual(['SuccessCriteriaMet', 'Complete']);
    for (const { type, status, reason } of job.status.conditions)
      expect(condition(run, type)).toMatchObject({ status, reason });

    const labels = {
      'projectrun.dev/run': 'followed',
      'projectrun.dev/run-uid': metadata.uid,
      'projectrun.dev/role': 'main',
      'projectrun.dev/attempt': '1',
    };
    expect(job.metadata.labels).toEqual(labels);
    expect(pod.metadata.labels).toMatchObject(labels);
    expect(job.metadata.ownerReferences).toMatchObject([{ kind: 'ProjectRun', uid: metadata.uid, controller: true }]);
  });

  test('stays Running between attempts, and counts them', async () => {
    const { pod } = await startRun('retried', { retries: 1 });
    await kubelet.finish(pod, { exitCode: 7 });
    const between = await ns.waitForRun('retried', { phase: 'Running', reason: 'Retrying' });
    expect(between.status.message).toContain('7');

    await kubelet.finish(await kubelet.start('retried'), { exitCode: 8 });
    const run = await ns.waitForRun('retried', 'Failed');
    expect(run.status).toMatchObject({ reason: 'NonZeroExit', attempts: 2, exitCode: 8 });
    expect(condition(run, 'Failed').reason).toBe('BackoffLimitExceeded');
    const warning = await until('an event', async () =>
      (await ns.events('retried')).find(({ reason }) => reason === 'NonZeroExit'),
    );
    expect(warning.type).toBe('Warning');
  });

  test('lists what the user wrote and the operator did not apply', async () => {
    const template = { spec: { containers: [{ name: 'main', image: BUSYBOX }] } };
    await ns.create(projectRun('warned', { jobTemplate: { spec: { suspend: true, template } } }));
    const { status } = await ns.waitForRun('warned', (run) => run.status.jobName);
    expect(status.warnings).toEqual([expect.stringContaining('suspend')]);
    expect((await ns.get('Job', status.jobName)).spec.suspend).toBe(false);
  });

  test('still answers kubectl wait after a finished run is edited', async () => {
    await kubelet.finish((await startRun('edited')).pod);
    await ns.waitForRun('edited', 'Succeeded');
    await cancel('edited');
    expect((await caughtUp('edited')).status).toMatchObject({ phase: 'Succeeded', observedGeneration: 2 });
    await ns.kubectl(['wait', '--for=condition=Complete', 'prun/edited', '--timeout=60s']);
  });
});

describe.concurrent('cancel', () => {
  test('before there is a Job makes none, even when taken back', async () => {
    await ns.create(shellRun('early', 'true', { cancel: true }));
    await ns.waitForRun('early', 'Cancelled');
    await cancel('early', false);
    expect((await caughtUp('early')).status.phase).toBe('Cancelled');
    expect(await ns.jobs('early')).toEqual([]);
  });

  test('while the pod waits for a node removes the Job and the pod', async () => {
    await ns.create(shellRun('waiting', 'true'));
    const pod = await kubelet.nextPod('waiting');
    await cancel('waiting');
    await ns.waitForRun('waiting', 'Cancelled');
    expect(await ns.pods('waiting')).toEqual([]);
    await ns.waitForGone('Job', pod.metadata.ownerReferences[0].name);
  });

  test('is reported only when the pod is gone, and cannot be taken back meanwhile', async () => {
    const { pod } = await startRun('lingering');
    await cancel('lingering');
    await podIsLeaving('lingering');
    await cancel('lingering', false);
    expect((await caughtUp('lingering')).status).toMatchObject({ phase: 'Stopping', reason: 'Cancelled' });

    await kubelet.remove(pod);
    await ns.waitForRun('lingering', 'Cancelled');
  });
});

describe.concurrent('a Job deleted by hand', () => {
  test.each(['Background', 'Foreground', 'Orphan'])(
    '(%s) ends the run as JobDeleted, and is not made again',
    async (policy) => {
      const name = `deleted-${policy.toLowerCase()}`;
      const { pod, run } = await startRun(name, { retries: 3 });
      await ns.delete('Job', run.status.jobName, { propagationPolicy: policy });
      await ns.waitForRun(name, { phase: 'Stopping', reason: 'JobDeleted' });
      await podIsLeaving(name);
      await kubelet.remove(pod);
      await ns.waitForRun(name, { phase: 'Failed', reason: 'JobDeleted' });

      // An edit makes the operator look at the run once more.
      await ns.waitForGone('Job', run.status.jobName);
      await ns.patch('ProjectRun', name, { spec: { timeout: '1h' } });
      await caughtUp(name);
      expect(await ns.jobs(name)).toEqual([]);
    },
  );

  test('after the run has ended changes nothing', async () => {
    await kubelet.finish((await startRun('tidied')).pod);
    const { status } = await ns.waitForRun('tidied', 'Succeeded');
    await ns.delete('Job', status.jobName);
    await ns.waitForGone('Job', status.jobName);
    await ns.patch('ProjectRun', 'tidied', { spec: { timeout: '1h' } });
    expect((await caughtUp('tidied')).status).toMatchObject({ phase: 'Succeeded', exitCode: 0, image: status.image });
    expect(await ns.jobs('tidied')).toEqual([]);
  });
});

test('a run made again under the same name is a new run, with a Job of its own', async () => {
  const first = await startRun('again');
  await kubelet.finish(first.pod, { exitCode: 1 });
  await ns.waitForRun('again', 'Failed');
  await ns.delete('ProjectRun', 'again');
  await ns.waitForGone('ProjectRun', 'again');

  const second = await startRun('again');
  expect(second.run.status.jobName).not.toBe(first.run.status.jobName);
  await kubelet.finish(second.pod);
  await ns.waitForRun('again', { phase: 'Succeeded', attempts: 1 });
});
