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
  ['the Job keeps its name', running({ jobName: 'b' }), running()],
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
