import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { INDEX_ANNOTATION } from '../../../../src/workload/diagnosis/success.js';
import { findFailedRank, nameFailedRank } from '../../../../src/features/torch/ranks.js';
import { at, exited, podWith, running } from '../../../support/pod-builders.js';

function rank(index: number, createdAt: number, exit?: { code: number; time: number }, metadata = {}): any {
  const main = exit ? exited(exit.code, { finishedAt: at(exit.time) }) : running;
  const pod = podWith({ name: `${index}-${createdAt}`, phase: exit ? 'Failed' : 'Running', containers: { main } });
  const annotations = { [INDEX_ANNOTATION]: String(index) };
  return { ...pod, metadata: { ...pod.metadata, annotations, creationTimestamp: at(createdAt), ...metadata } };
}

describe('after a suspension', () => {
  // As last seen: the kubelet has confirmed their deletion.
  const gone = { deletionTimestamp: at(6), deletionGracePeriodSeconds: 0 };
  const stopped = [0, 1].map((index) => rank(index, 0, { code: 1, time: 5 }, gone));
  const crashed = rank(1, 10, { code: 3, time: 20 });
  const client: any = { logs: () => Promise.resolve(Readable.from([''])) };
  const view = (pods: object[], suspend = false): any => ({
    stage: 'active',
    status: {},
    cache: { warningOf: () => undefined },
    attempt: { job: { spec: { suspend } }, pods, deleted: { pods: stopped } },
  });

  test.each([
    ['none while a queue holds the Job', view(stopped, true), undefined],
    ['none before the new pods are made', view([]), undefined],
    ['none while they run', view([rank(0, 10), rank(1, 10)]), undefined],
    ['the one whose new pod crashed', view([rank(0, 10), crashed]), 1],
  ])('the failed rank is %s', async (_, seen, expected) => {
    expect(await findFailedRank(seen, client)).toBe(expected);
  });

  test("the failure is that of the rank's new pod", () => {
    const seen = { ...view([...stopped, crashed]), status: { torch: { failedRank: 1 } } };
    expect(nameFailedRank({ reason: 'BackoffLimitExceeded', message: '' }, seen)).toMatchObject({
      exitCode: 3,
      culprit: { pod: '1-10' },
    });
  });
});
