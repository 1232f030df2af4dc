import { describe, expect, test } from 'vitest';
import { shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { secondsBetween, untilSecondsAfter } from '../support/clock.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);
const edit = (name: string, spec: object) => ns.patch('ProjectRun', name, { spec });
const phaseOf = async (name: string) => (await ns.get('ProjectRun', name)).status.phase;

describe.concurrent('timeout', () => {
  test('counts from the first running pod, not while the run waits', async () => {
    await ns.create(shellRun('slow', 'train', { timeout: '3s' }));
    const pod = await kubelet.nextPod('slow');
    await untilSecondsAfter(4);
    expect(await phaseOf('slow')).toBe('Pending');

    await kubelet.start(pod);
    const { status } = await ns.waitForRun('slow', { phase: 'Failed', reason: 'TimedOut' });
    expect(status.message).toContain('3s');
    expect(secondsBetween(status.startTime, status.finishTime)).toBeGreaterThanOrEqual(3);
    expect(await ns.pods('slow')).toEqual([]);
    expect(ns.history('slow').map((run) => run.status.phase)).toContain('Stopping');
  });

  test('adds up all attempts', async () => {
    await ns.create(shellRun('twice', 'train', { timeout: '1h', retries: 1 }));
    const first = await kubelet.start('twice');
    await ns.waitForRun('twice', 'Running');
    await untilSecondsAfter(4);
    await kubelet.finish(first, { exitCode: 1 });
    await ns.waitForRun('twice', { reason: 'Retrying' });

    // No second pod ever runs here, so only the first attempt's time can exceed this.
    await edit('twice', { timeout: '3s' });
    const { status } = await ns.waitForRun('twice', { phase: 'Failed', reason: 'TimedOut' });
    expect(status.runningSeconds).toBeGreaterThanOrEqual(3);
  });

  test('does not count time suspended', async () => {
    await ns.create(shellRun('paused', 'train'));
    await kubelet.start('paused');
    await ns.waitForRun('paused', 'Running');
    await edit('paused', { suspend: true });
    const { runningSeconds } = (await ns.waitForRun('paused', 'Suspended')).status;
    await edit('paused', { timeout: `${runningSeconds + 3}s` });
    await untilSecondsAfter(5);
    expect((await ns.get('ProjectRun', 'paused')).status).toMatchObject({ phase: 'Suspended', runningSeconds });

    await edit('paused', { suspend: false });
    await kubelet.start('paused');
    const { status } = await ns.waitForRun('paused', { phase: 'Failed', reason: 'TimedOut' });
    expect(status.runningSeconds).toBeGreaterThanOrEqual(runningSeconds + 3);
  });

  test.for([
    ['raised', '30d'], // Past what one JavaScript timer can hold.
    ['removed', null],
  ])('can be %s', async ([name, timeout]) => {
    await ns.create(shellRun(name!, 'train', { timeout: '2s' }));
    const waiting = await kubelet.nextPod(name!);
    await edit(name!, { timeout });
    await ns.waitForRun(name!, { observedGeneration: 2 });
    const pod = await kubelet.start(waiting);
    await untilSecondsAfter(4);
    await kubelet.finish(pod, { exitCode: 0 });
    await ns.waitForRun(name!, 'Succeeded');
  });

  test('the Job’s own activeDeadlineSeconds also ends as TimedOut', async () => {
    const run = shellRun('deadline', 'train');
    run.spec.jobTemplate.spec.activeDeadlineSeconds = 2;
    await ns.create(run);
    await ns.waitForRun('deadline', { phase: 'Failed', reason: 'TimedOut' });
  });
});

describe.concurrent('startTimeout', () => {
  test('ends a run whose container never starts, and leaves no pod', async () => {
    await ns.create(shellRun('stuck', 'train', { startTimeout: '2s' }));
    const { metadata, status } = await ns.waitForRun('stuck', { phase: 'Failed', reason: 'StartTimedOut' });
    expect(secondsBetween(metadata.creationTimestamp, status.finishTime)).toBeGreaterThanOrEqual(2);
    expect(status.startTime).toBeUndefined();
    await ns.waitForPods('stuck', (pods) => pods.length === 0);
  });

  test('keeps the cause of the wait in its message', async () => {
    await ns.create(shellRun('orphan', 'train', { templateRef: { name: 'missing' } }));
    await ns.waitForRun('orphan', { reason: 'WaitingForTemplate' });
    await edit('orphan', { startTimeout: '1s' });
    const { status } = await ns.waitForRun('orphan', { phase: 'Failed', reason: 'StartTimedOut' });
    expect(status.message).toContain('missing');
  });

  test('counts anew for a retry, from when its pod is made', async () => {
    await ns.create(shellRun('retried', 'train', { retries: 1 }));
    const first = await kubelet.start('retried');
    await ns.waitForRun('retried', 'Running');
    await edit('retried', { startTimeout: '2s' });
    await kubelet.finish(first, { exitCode: 1 });

    // The Job backs off for ten seconds before it makes this one.
    const second = await kubelet.nextPod('retried');
    const { status } = await ns.waitForRun('retried', { phase: 'Failed', reason: 'StartTimedOut' });
    expect(secondsBetween(second.metadata.creationTimestamp, status.finishTime)).toBeGreaterThanOrEqual(2);
    expect(status.message).toContain('attempt 1 failed');
  });

  test.for([false, true])('counts from the last resume (ran before: %s)', async (ranBefore) => {
    const name = `resumed-${ranBefore}`;
    await ns.create(shellRun(name, 'train', { suspend: !ranBefore }));
    if (ranBefore) {
      await kubelet.start(name);
      await ns.waitForRun(name, 'Running');
    }
    await edit(name, { suspend: true, startTimeout: '3s' });
    await ns.waitForRun(name, 'Suspended');
    await untilSecondsAfter(4);
    expect(await phaseOf(name)).toBe('Suspended');

    const resumed = new Date().toISOString();
    await edit(name, { suspend: false });
    const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'StartTimedOut' });
    // Stored times are cut to whole seconds.
    expect(secondsBetween(resumed, status.finishTime)).toBeGreaterThan(1);
  });
});
