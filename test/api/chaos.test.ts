import { expect, test } from 'vitest';
import { chaos } from '../../scripts/chaos/chaos.js';
import { blows, mishaps } from '../../scripts/chaos/mischief.js';

test('200 runs keep every promise while every fault is mixed in', async () => {
  const tally = await chaos({ seed: 1, runs: 200, kills: 6 });
  expect(tally.runs).toBe(200);
  expect(Object.keys(tally)).toEqual(expect.arrayContaining(Object.keys({ ...blows, ...mishaps })));
});
