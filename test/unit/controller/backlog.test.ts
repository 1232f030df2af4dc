import { expect, test } from 'vitest';
import { Backlog } from '../../../src/controller/backlog.js';

test('fresh work gets its turns while work under way never runs out', () => {
  const backlog = new Backlog(() => '');
  for (const key of ['new-1', 'new-2']) backlog.add(key, 'low');
  const taken = Array.from({ length: 8 }, () => {
    backlog.add('busy', 'normal');
    return backlog.take(() => true);
  });
  expect(taken).toEqual(['busy', 'busy', 'busy', 'new-1', 'busy', 'busy', 'busy', 'new-2']);
});
