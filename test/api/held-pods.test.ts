import { describe, expect, test } from 'vitest';
import { shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { isHeld } from '../support/interruptions.js';

describe.concurrent('a main pod', () => {
  const ns = useNamespace();
  const kubelet = standInKubelet(ns);

  async function running(name: string, spec = {}) {
    await ns.create(shellRun(name, 'train', spec));
    const pod = await kubelet.start(name);
    await ns.waitForRun(name, 'Running');
    return pod;
  }
  const released = (pod: any) => ns.waitFor('Pod', pod.metadata.name, (now) => !isHeld(now));

  test.for([0, 1])('is held from its creation until it has exited with %d', async (exitCode) => {
    await ns.create(shellRun(`exit-${exitCode}`, 'train'));
    const pod = await kubelet.nextPod(`exit-${exitCode}`);
    expect(isHeld(pod)).toBe(true);
    await kubelet.finish(await kubelet.start(pod), { exitCode });
    await released(pod);
  });

  test('that has failed is released while the run goes on', async () => {
    const pod = await running('retried', { retries: 1 });
    await kubelet.finish(pod, { exitCode: 1 });
    await released(pod);
    await kubelet.finish(await kubelet.start('retried'));
    await ns.waitForRun('retried', 'Succeeded');
  });

  test('that is deleted, and exits with an error, uses a retry', async () => {
    const pod = await running('again', { retries: 1 });
    await ns.delete('Pod', pod.metadata.name);
    expect((await ns.waitForRun('again', { reason: 'Retrying' })).status.message).toContain('deleted');
    await ns.waitForGone('Pod', pod.metadata.name);
    await kubelet.finish(await kubelet.start('again'));
    await ns.waitForRun('again', { phase: 'Succeeded', attempts: 2 });
  });

  test('that has no finalizer, as one from 0.1.0, is given it', async () => {
    const { metadata } = await running('older');
    await ns.patch('Pod', metadata.name, { metadata: { finalizers: ['batch.kubernetes.io/job-tracking'] } });
    await ns.waitFor('Pod', metadata.name, isHeld);
  });

  test('that loses its labels is released', async () => {
    const pod = await running('unlabelled');
    await ns.patch('Pod', pod.metadata.name, { metadata: { labels: { 'projectrun.dev/role': null } } });
    await released(pod);
  });

  test("that loses only its run's UID is released, and stays so", async () => {
    const pod = await running('anonymous');
    await ns.patch('Pod', pod.metadata.name, { metadata: { labels: { 'projectrun.dev/run-uid': null } } });
    const { metadata } = await released(pod);
    await ns.patch('ProjectRun', 'anonymous', { spec: { timeout: '1h' } });
    await ns.waitForRun('anonymous', (run) => run.status.observedGeneration === 2);
    expect((await ns.get('Pod', metadata.name)).metadata.resourceVersion).toBe(metadata.resourceVersion);
  });

  test('of a run that is deleted with --cascade=orphan is released, and runs on', async () => {
    const pod = await running('orphaned');
    await ns.kubectl(['delete', 'prun', 'orphaned', '--cascade=orphan']);
    expect((await released(pod)).metadata.deletionTimestamp).toBeUndefined();
  });
});
