import { expect, test } from 'vitest';
import { brokenInvariants } from '../../harness/invariants.js';

const run = (status: object, ...trueConditions: string[]) => ({
  metadata: { generation: 2 },
  status: {
    observedGeneration: 2,
    jobName: 'a',
    conditions: trueConditions.map((type) => ({ type, status: 'True' })),
    ...status,
  },
});
const ended = { finishTime: '2025-01-01T00:00:00Z', message: 'why' };
const running = (more = {}) => run({ phase: 'Running', reason: 'Running', ...more }, 'Reconciling');
const succeeded = (more = {}) =>
  run({ ...ended, phase: 'Succeeded', reason: 'Completed', ...more }, 'Finished', 'Ready', 'Complete');
const failed = (more = {}) =>
  run({ ...ended, phase: 'Failed', reason: 'NonZeroExit', ...more }, 'Finished', 'Stalled', 'Failed');

test('a sound history breaks no rule', () => {
  expect(brokenInvariants({ status: { observedGeneration: -1 } })).toEqual([]);
  expect(brokenInvariants(succeeded(), running())).toEqual([]);
  expect(brokenInvariants(failed(), failed())).toEqual([]);
});

test.each([
  ['an ending is final', failed(), succeeded()],
  ['Stopping leads only to an ending', running(), running({ phase: 'Stopping' })],
  ['the Job changes only after a restart', running({ jobName: 'b' }), running()],
  ['nothing that was used comes back', running(), running({ recovery: { retriesUsed: 1 } })],
  ['attempts never goes back', running({ attempts: 1 }), running({ attempts: 2 })],
  [
    'a run that goes on shows no failure',
    run({ phase: 'Running', reason: 'Retrying' }, 'Reconciling', 'Failed'),
    undefined,
  ],
  ['the history is in order', running({ attempts: 2, history: [{ attempt: 1 }, { attempt: 1 }] }), undefined],
  ['startTime is set once', running({ startTime: 'later' }), running({ startTime: 'earlier' })],
  ['observedGeneration never goes back', running({ observedGeneration: 1 }), running()],
  ['observedGeneration is one that existed', running({ observedGeneration: 3 }), undefined],
  ['there is a reason', running({ reason: '' }), undefined],
  ['a failure has a message', failed({ message: '' }), undefined],
  ['finishTime is set exactly when the run has ended', running(ended), undefined],
  [
    'Finished is true exactly when the run has ended',
    run({ phase: 'Running', reason: 'Running' }, 'Reconciling', 'Finished'),
    undefined,
  ],
  ['the log tail is at most 4 KiB', failed({ logTail: 'é'.repeat(2049) }), undefined],
])('it notices a breach of "%s"', (rule, version, previous) => {
  expect(brokenInvariants(version, previous)).toEqual([rule]);
});
