import { Readable } from 'node:stream';
import { setImmediate as drained } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { offlineRuntime } from '../../../../src/controller/kind.js';
import { silenceFeature } from '../../../../src/features/silence/feature.js';
import { emptyCache } from '../../../../src/kube/cache.js';
import { aJob, aPod, aRun, at, ms } from '../../kinds/run/builders.js';

const printedAt = (seconds: number) => `${at(seconds)} epoch 1\n`;

/** Reconciles a run with a silenceTimeout of a minute until it rests. `logs` has what the kubelet would answer, by pod. */
function listening(pods = [aPod({ from: 0 })], workers: any[] = []) {
  const [run, wake, reads] = [aRun({ silenceTimeout: '1m' }), vi.fn(), [] as string[]];
  let now = 0;
  const feature = silenceFeature({ ...offlineRuntime, now: () => ms(now), wake });
  return async (seconds: number, logs: Record<string, string | Error>, edit = {}) => {
    now = seconds;
    reads.length = 0;
    Object.assign(run.spec, edit);
    const answer = ({ name }: any) => (reads.push(name), logs[name]);
    const client: any = {
      logs: (pod: any) =>
        Promise.resolve(answer(pod)).then((log) => (log instanceof Error ? Promise.reject(log) : Readable.from([log]))),
    };
    const state: any = {
      run,
      spec: run.spec,
      stage: 'active',
      cache: { ...emptyCache, ownedBy: () => workers },
      now: ms(now),
      attempt: { job: aJob(), pods },
    };
    for (;;) {
      const before = reads.length;
      wake.mockClear();
      const plan = await feature.observe!(state, client);
      await drained();
      if (reads.length === before) return { ...plan, reads: reads.length };
      await vi.waitUntil(() => wake.mock.calls.length > 0, { interval: 1 });
    }
  };
}

test('a log is read at its start and when the time would be up, and silence ends the attempt', async () => {
  const look = listening();
  expect(await look(1, { 'pod-0': printedAt(1) })).toMatchObject({ reads: 1, wakeAt: ms(61) });
  expect(await look(30, {})).toMatchObject({ reads: 0, wakeAt: ms(61) });
  expect(await look(61, { 'pod-0': printedAt(50) })).toMatchObject({ reads: 1, wakeAt: ms(110) });
  expect((await look(110, { 'pod-0': printedAt(50) })).abort).toMatchObject({
    reason: 'NoOutput',
    culprit: { pod: 'pod-0' },
  });
});

test("a driver may be silent while all of Ray's workers are queued, but not while one of them runs", async () => {
  const worker = (name: string, pod: any) => {
    const labels = { 'projectrun.dev/role': 'worker', 'kueue.x-k8s.io/queue-name': 'default' };
    return { ...pod, metadata: { name, uid: name, labels, ownerReferences: [{ uid: aRun({}).metadata.uid }] } };
  };
  const [queued, running] = [
    worker('queued', { status: { phase: 'Pending' }, spec: aPod({ from: 0 }).spec }),
    worker('running', aPod({ from: 0 })),
  ];
  const logs = { 'pod-0': printedAt(1), running: printedAt(1) };
  expect((await listening(undefined, [queued])(900, logs)).abort).toBeUndefined();
  expect((await listening(undefined, [queued, running])(900, logs)).abort?.reason).toBe('NoOutput');
});

test('a program that never prints is silent, but a log that has just been rotated is not', async () => {
  const mute = listening();
  await mute(1, { 'pod-0': '' });
  expect((await mute(61, { 'pod-0': '' })).abort?.reason).toBe('NoOutput');
  const rotated = listening();
  expect(await rotated(1, { 'pod-0': '' })).toMatchObject({ wakeAt: ms(3) });
  expect(await rotated(3, { 'pod-0': printedAt(2) })).toMatchObject({ wakeAt: ms(62) });
  expect((await rotated(62, { 'pod-0': '' })).abort).toBeUndefined();
});

test.each([new Error('dial tcp: i/o timeout'), 'unable to retrieve container logs for containerd://1'])(
  'a log that cannot be read is not silence: %s',
  async (answer) => {
    const look = listening();
    await look(1, { 'pod-0': printedAt(1) });
    const plan = await look(900, { 'pod-0': answer });
    expect(plan).toEqual({ reads: 1, wakeAt: ms(915), warnings: [expect.stringContaining('"pod-0" cannot be read')] });
    expect((await look(915, { 'pod-0': printedAt(1) })).abort?.reason).toBe('NoOutput');
  },
);

test('one pod of many that prints is enough', async () => {
  const pods = Array.from({ length: 40 }, (_, index) => aPod({ from: 0, name: `p${index}`, uid: `p${index}` }));
  const quiet = Object.fromEntries(pods.map(({ metadata }) => [metadata.name, printedAt(1)]));
  const look = listening(pods);
  await look(1, quiet);
  expect(await look(61, { ...quiet, p9: printedAt(60) })).toMatchObject({ wakeAt: ms(120) });
  expect(await look(120, { ...quiet, p9: printedAt(60) })).toMatchObject({ abort: { reason: 'NoOutput' }, reads: 40 });
});

test('a read from before another log came back proves nothing', async () => {
  const look = listening([aPod({ from: 0 }), aPod({ from: 1 })]);
  await look(100, { 'pod-0': printedAt(1), 'pod-1': new Error('no route') });
  expect(await look(900, { 'pod-0': printedAt(899), 'pod-1': printedAt(1) })).toMatchObject({ wakeAt: ms(959) });
});

test('ranks that wait for another are not silent', async () => {
  expect(await listening([aPod({ from: 0 }), aPod()])(900, {})).toEqual({ reads: 0 });
});

test('a shorter timeout is judged by a new read', async () => {
  const look = listening();
  await look(50, { 'pod-0': printedAt(1) });
  expect(await look(55, { 'pod-0': printedAt(54) }, { silenceTimeout: '10s' })).toMatchObject({
    reads: 1,
    wakeAt: ms(64),
  });
});
