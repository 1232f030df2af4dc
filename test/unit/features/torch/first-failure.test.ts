import { expect, test } from 'vitest';
import { firstDeleted, firstToFail } from '../../../../src/features/torch/ranks.js';
import { at, exited, podWith, running } from '../../../support/pod-builders.js';

const rank = (index: number, log: string, exitedAt?: number, reason = 'Error') => ({
  ...podWith({
    name: String(index),
    phase: exitedAt === undefined ? 'Running' : 'Failed',
    containers: { main: exitedAt === undefined ? running : exited(1, { finishedAt: at(exitedAt), reason }) },
    status: { podIP: `10.0.0.${index}` },
  }),
  log,
});
const lost = (index: number) => `RuntimeError: [pair.cc:547] Connection closed by peer [10.0.0.${index}]:15037`;
const lostSomeone = 'ncclRemoteError: A call failed possibly due to a network error or a remote process exiting';
const crash = 'ValueError: bad batch';

test.each([
  ['none, while all run', [rank(0, ''), rank(1, '')], undefined],
  ['the first to exit', [rank(0, crash, 7), rank(1, crash, 6)], '1'],
  ['the killed one, in a tie', [rank(0, '', 6), rank(1, '', 6, 'OOMKilled')], '1'],
  ['not the one that lost a peer, though it exited sooner', [rank(0, lostSomeone, 6), rank(1, crash, 7)], '1'],
  ['the peer that it names, though that has yet to exit', [rank(0, lost(1), 6), rank(1, crash), rank(10, '')], '1'],
  ['the end of a chain of lost peers', [rank(0, lost(1), 6), rank(1, lost(2)), rank(2, crash)], '2'],
  ['a pod whose processes lost one of their own', [rank(0, lostSomeone, 6), rank(1, `${crash}\n${lost(1)}`, 7)], '1'],
  ['none, when each blames the other', [rank(0, lost(1), 6), rank(1, lost(0), 6)], undefined],
])('the first to fail is %s', async (_, pods, name) => {
  expect((await firstToFail(pods, (pod: any) => Promise.resolve(pod.log)))?.metadata.name).toBe(name);
});

test('of a large run, few logs are read', async () => {
  let reads = 0;
  const pods = Array.from({ length: 200 }, (_, index) => rank(index, '', 6));
  await firstToFail(pods, () => Promise.resolve(`${++reads} ${lostSomeone}`));
  expect(reads).toBe(8);
});

const failedAt = (seconds: number): any => ({
  status: { conditions: [{ type: 'FailureTarget', status: 'True', lastTransitionTime: at(seconds) }] },
});
const deleted = (pod: any, askedAt: number) => ({
  ...pod,
  metadata: { ...pod.metadata, deletionTimestamp: at(askedAt + 30), deletionGracePeriodSeconds: 30 },
});

test.each([
  ['the earliest', [deleted(rank(0, ''), 7), deleted(rank(1, '', 6), 5)], '1'],
  ['the one that has ended, in a tie', [deleted(rank(0, ''), 5), deleted(rank(1, '', 5), 5)], '1'],
  ['blamed for the failures after it', [rank(0, lostSomeone, 6), deleted(rank(1, ''), 5)], '1'],
  [
    'blamed for a failure in the same second, before the verdict',
    [rank(0, lostSomeone, 5), deleted(rank(1, ''), 5)],
    '1',
  ],
  ['not one that the Job stopped after a failure', [rank(0, crash, 6), deleted(rank(1, ''), 6)], undefined],
])('the first to be deleted is %s', (_, pods, name) => {
  expect(firstDeleted(pods, failedAt(6))?.metadata.name).toBe(name);
});
