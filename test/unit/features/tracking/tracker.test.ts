import { expect, test } from 'vitest';
import { projectRuns } from '../../../../src/api/kinds.js';
import { KeyedQueue } from '../../../../src/controller/queue.js';
import { Tracker } from '../../../../src/features/tracking/tracker.js';
import { aRun } from '../../kinds/run/builders.js';

test('an answer of the wrong shape is a problem like any other, so that a deletion does not wait for good', async () => {
  const confused: any = new Proxy({}, { get: () => () => Promise.reject(new TypeError('no such field')) });
  let queue!: KeyedQueue;
  let wake!: () => void;
  const woken = new Promise<void>((resolve) => (wake = resolve));
  const context: any = {
    wake,
    log: { warn: () => undefined },
    queue: (_name: string, options: any) => (queue = new KeyedQueue(options)),
  };
  const tracker = new Tracker(confused, context, { resource: projectRuns, queue: 'tracking' });
  const input = { run: aRun(), spec: { tracking: {} }, status: {} };

  expect(tracker.send(input)).toBeUndefined();
  await woken;
  await queue.stop();
  expect(tracker.send(input)?.problem).toEqual({
    reason: 'Unreachable',
    message: expect.stringContaining('no such field'),
  });
});
