import { beforeEach, expect, test, vi } from 'vitest';
import { projectFeature } from '../../../../src/features/project/feature.js';
import { parseMlproject } from '../../../../src/features/project/mlproject.js';
import { withMain } from '../../../support/mlprojects.js';

vi.mock('../../../../src/features/project/mlproject.js', { spy: true });
beforeEach(() => void vi.mocked(parseMlproject).mockClear());

const feature = projectFeature;
const waiting = (uid: string, command = uid): any => ({
  run: { metadata: { uid } },
  spec: { project: { mlproject: withMain('{}', command) } },
  status: {},
  stage: 'suspended',
});
const many = (prefix: string) => Array.from({ length: 300 }, (_, index) => waiting(`${prefix}-${index}`));

async function reconcile(views: any[]) {
  for (const view of structuredClone(views)) {
    await feature.observe?.(view, undefined as any);
    feature.check!(view);
  }
}

test('each of 300 waiting projects is parsed once, however often it is reconciled', async () => {
  const views = many('waiting');
  await reconcile([...views, ...views, ...views]);
  expect(parseMlproject).toHaveBeenCalledTimes(300);
});

test('a sweep shares one reading, which stays while any of its runs waits', async () => {
  const [first, second] = [waiting('first', 'sweep'), waiting('second', 'sweep')];
  await reconcile([first, second]);
  feature.forget?.(first.run);
  await reconcile([...many('between'), second]);
  expect(parseMlproject).toHaveBeenCalledTimes(301);
});

test('the projects of ended and deleted runs are let go', async () => {
  const [ended, deleted] = [waiting('ended'), waiting('deleted')];
  await reconcile([ended, deleted, { ...ended, stage: 'ended' }]);
  feature.forget?.(deleted.run);
  await reconcile([...many('later'), ended, deleted]);
  expect(parseMlproject).toHaveBeenCalledTimes(304);
});

test('a small file does not wait for all the large ones that came before it', async () => {
  const large = Array.from({ length: 5 }, (_, index) => waiting(`large-${index}`, `${index}${'x'.repeat(1000)}`));
  await Promise.all([...large, waiting('small')].map((view) => reconcile([view])));
  // The first large one starts at once, unless a slow reading before it has left a pause.
  expect(vi.mocked(parseMlproject).mock.calls.slice(0, 2)).toContainEqual([withMain('{}', 'small')]);
});
