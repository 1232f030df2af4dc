import { expect, test } from 'vitest';
import { jobs } from '../../../../src/kube/resources.js';
import { joinBuild, leaveBuild } from '../../../../src/features/build/job.js';

const run: any = { metadata: { name: 'run', uid: 'mine' } };
const build = (uids: string[], metadata = {}): any => ({
  metadata: { uid: 'job', resourceVersion: '7', ownerReferences: uids.map((uid) => ({ uid })), ...metadata },
});
const others = (count: number) => Array.from({ length: count }, (_, index) => `other-${index}`);

test.each([
  ['a build of others', build(others(999)), 1],
  ['a build left with no owner', build([]), 1],
  ['its own build', build(['mine']), 0],
  ['a build with 1,000 owners', build(others(1000)), 0],
  ['a build that is being deleted', build(others(1), { deletionTimestamp: '2030-01-01T00:00:00Z' }), 0],
])('the writes to join %s', (_, job, count) => {
  expect(joinBuild(jobs, job, run)).toHaveLength(count);
});

test('leaving holds only if the owners are still as seen', () => {
  expect(leaveBuild(build(['mine']), run)).toMatchObject([{ verb: 'delete', ifUnchanged: true }]);
  expect(leaveBuild(build(['mine', 'other']), run)).toMatchObject([
    { patch: { metadata: { resourceVersion: '7', ownerReferences: [{ uid: 'other' }] } } },
  ]);
});
