import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  emptyRoster,
  formatIndexes,
  nextRoster,
  parseIndexes,
  type Roster,
  type WorkerState,
} from '../../../../src/features/ray/roster.js';

const now = 1_000_000_000;

function step(stored: Partial<Roster>, states: Record<number, WorkerState['state']>, wish: any, age = 5_000) {
  const { size, tolerated = 0, named = [] } = wish;
  return nextRoster(
    { ...emptyRoster, next: Math.max(0, ...(stored.members ?? [])) + 1, ...stored },
    { size, tolerated, isNamed: (index) => named.includes(index) },
    (index) => states[index] && { state: states[index], createdAt: now - age },
    now,
  );
}

const running = { 1: 'Running', 2: 'Running', 3: 'Running' } as const;

describe('members', () => {
  test.each([
    ['grows with new numbers', running, { size: 5 }, [1, 2, 3, 4, 5]],
    ['counts members whose pods the cache has not seen', {}, { size: 3 }, [1, 2, 3]],
    ['drops the newest', running, { size: 2 }, [1, 2]],
    ['drops a named worker first', running, { size: 2, named: [1] }, [2, 3]],
    ['replaces a named worker when the size stays', running, { size: 3, named: [1] }, [2, 3, 4]],
    ['ignores a name that is gone', running, { size: 3, named: [0] }, [1, 2, 3]],
    ['gives out no number that is named already', running, { size: 4, named: [4] }, [1, 2, 3, 5]],
    ['drops the unmade before the starting', { 2: 'Starting', 3: 'Running' }, { size: 2 }, [2, 3]],
    ['drops the starting before the running', { ...running, 1: 'Starting' }, { size: 2 }, [2, 3]],
    ['does not count a terminating pod', { ...running, 2: 'Terminating' }, { size: 3 }, [1, 3, 4]],
    ['takes a terminating pod for the one to go', { ...running, 1: 'Terminating' }, { size: 2 }, [2, 3]],
    ['replaces the dead', { ...running, 1: 'Failed' }, { size: 3 }, [2, 3, 4]],
    ['picks no victim while Ray is in charge', running, { size: 1, tolerated: 5 }, [1, 2, 3]],
    ['picks victims above the maximum all the same', running, { size: 1, tolerated: 2 }, [1, 2]],
  ] as const)('%s', (_, states, wish, members) => {
    expect(step({ members: [1, 2, 3] }, states, wish).members).toEqual(members);
  });

  test('whatever is seen and asked, the size is as wished and no number returns', () => {
    const state = fc.constantFrom('Pending', 'Starting', 'Running', 'Failed', 'Terminating');
    const round = fc.record({
      size: fc.nat(6),
      named: fc.array(fc.nat(30)),
      states: fc.array(state, { size: 'max', maxLength: 30 }),
    });
    const property = fc.property(fc.array(round), (rounds) => {
      let roster = emptyRoster;
      const given = new Set<number>();
      for (const { states, ...wish } of rounds) {
        const { members } = roster;
        roster = step(roster, Object.fromEntries(states.entries()), wish);
        expect(new Set(roster.members).size).toBe(wish.size);
        expect(roster.members.filter((index) => given.has(index) && !members.includes(index))).toEqual([]);
        expect(roster.members.filter((index) => wish.named.includes(index))).toEqual([]);
        for (const index of roster.members) given.add(index);
      }
    });
    fc.assert(property, { seed: 7 });
  });
});

describe('back-off', () => {
  const delayAfter = (stored: Partial<Roster>, age?: number) =>
    step({ members: [1, 2], ...stored }, { 1: 'Failed', 2: 'Failed' }, { size: 2 }, age).backOffUntil - now;

  test('doubles from 2 seconds up to 5 minutes', () => {
    expect([0, 1, 2, 7, 8, 5000].map((failures) => delayAfter({ failures }) / 1000)).toEqual([2, 4, 8, 256, 300, 300]);
  });

  test('starts over when the worker had lived for 10 minutes', () => {
    expect(delayAfter({ failures: 8 }, 600_000)).toBe(2000);
  });

  test('does not grow while it lasts', () => {
    expect(delayAfter({ failures: 3, backOffUntil: now + 1000 })).toBe(1000);
  });

  test('does not follow a deletion, nor the death of a worker that was to go', () => {
    expect(step({ members: [1, 2] }, { 1: 'Terminating', 2: 'Failed' }, { size: 2, named: [2] }).backOffUntil).toBe(0);
  });
});

test('indexes are written as ranges and read back', () => {
  expect(formatIndexes([1, 3, 4, 5, 9, 10])).toBe('1,3-5,9-10');
  const ascending = fc.uniqueArray(fc.nat(40)).map((indexes) => indexes.sort((a, b) => a - b));
  const property = fc.property(ascending, (indexes) => {
    expect(parseIndexes(formatIndexes(indexes))).toEqual(indexes);
  });
  fc.assert(property, { seed: 7 });
});
