import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { KeyedQueue } from '../../../src/controller/queue.js';

afterEach(() => vi.useRealTimers());

/** A queue whose work ends when the test says so. A key's group is its first letter. */
function manual(concurrency: number) {
  vi.useFakeTimers();
  const started: string[] = [];
  const ends = new Map<string, (outcome: object) => void>();
  const work = (key: string) => {
    started.push(key);
    return new Promise<object>((resolve) => ends.set(key, resolve));
  };
  const queue = new KeyedQueue({ concurrency, work, groupOf: (key) => key[0]! });
  const pass = (milliseconds = 0) => vi.advanceTimersByTimeAsync(milliseconds);
  const add = (...keys: string[]) => (keys.forEach((key) => queue.add(key)), pass());
  const end = (key: string, outcome = {}) => (ends.get(key)!(outcome), pass());
  return { queue, started, add, end, pass };
}

test('runs keys side by side, one turn per key at a time, and folds repeats', async () => {
  const { started, add, end } = manual(4);
  await add('a', 'a', 'b');
  await add('a', 'a');
  expect(started).toEqual(['a', 'b']);
  await end('a');
  await end('a');
  expect(started).toEqual(['a', 'b', 'a']);
});

test('changes that can wait share one turn, and none is lost', async () => {
  const { queue, started, add, end, pass } = manual(1);
  for (let change = 0; change < 10; change++) {
    queue.addWithin(1000, 'a', 'normal');
    await pass(100);
  }
  expect(started).toEqual(['a']);
  queue.addWithin(1000, 'a', 'normal');
  await end('a');
  await pass(1000);
  expect(started).toEqual(['a', 'a']);

  await end('a');
  queue.addWithin(1000, 'a', 'normal');
  await add('a');
  await end('a');
  await pass(1000);
  expect(started).toEqual(['a', 'a', 'a']);
});

test('work that has more to do does not wait for changes to gather', async () => {
  const { queue, started, add, end } = manual(1);
  await add('a');
  queue.addWithin(1000, 'a', 'normal');
  await end('a', { recheck: true });
  expect(started).toEqual(['a', 'a']);
});

test('takes the groups in turn, and of each an urgent key first', async () => {
  const { queue, started, add, end } = manual(1);
  await add('a0', 'a1', 'a2', 'a3', 'b1');
  queue.add('a3', 'urgent');
  for (let turn = 0; turn < 4; turn++) await end(started[turn]!);
  expect(started).toEqual(['a0', 'b1', 'a3', 'a1', 'a2']);
});

test('keeps room for other groups beside a stuck one, and uses it up when that is freed', async () => {
  const { started, add, end } = manual(4);
  await add('a1', 'a2', 'a3', 'a4', 'a5');
  await add('b1');
  expect(started).toEqual(['a1', 'a2', 'a3', 'b1']);
  await end('a1');
  await end('a2');
  expect(started.slice(4)).toEqual(['a4', 'a5']);
});

test('backs off per key, no less than it is told to, and starts afresh after a success', async () => {
  const { started, add, end, pass } = manual(1);
  const waitAfter = async (outcome: object) => {
    const [turns, since] = [started.length, Date.now()];
    await end('a', outcome);
    await vi.advanceTimersToNextTimerAsync();
    await pass();
    expect(started).toHaveLength(turns + 1);
    return Date.now() - since;
  };
  await add('a');
  expect(await waitAfter({ retry: true })).toBeLessThanOrEqual(100);
  expect(await waitAfter({ retry: true })).toBeGreaterThanOrEqual(150);
  expect(await waitAfter({ retry: true, retryAfterMs: 7000 })).toBe(7000);
  expect(await waitAfter({ againAt: Date.now() + 60_000 })).toBe(60_000);
  expect(await waitAfter({ retry: true })).toBeLessThanOrEqual(100);
});

test('a wait too long for a timer does not fire at once', async () => {
  const { started, add, end, pass } = manual(1);
  await add('a');
  await end('a', { againAt: Date.now() + 90 * 86_400_000 });
  await pass(86_400_000);
  expect(started).toEqual(['a']);
});

test('stopping finishes what is under way and starts nothing', async () => {
  const { queue, started, add, end } = manual(1);
  await add('a', 'b');
  const stopped = queue.stop();
  await end('a');
  await stopped;
  expect(started).toEqual(['a']);
});

test("one group's urgent keys overtake its own, and leave room for another's", async () => {
  const { queue, started, add } = manual(8);
  await add(...'0123456'.split('').map((digit) => `a${digit}`));
  for (const key of ['ax', 'ay', 'az']) queue.add(key, 'urgent');
  await add('b1');
  expect(started.slice(6).sort()).toEqual(['ax', 'b1']);
});

test('no key waits while there is room for it, in any order of events', async () => {
  const key = fc.constantFrom('a1', 'a2', 'a3', 'a4', 'a5', 'b1', 'b2', 'c1');
  const bursts = fc.array(fc.array(fc.tuple(fc.constantFrom('add', 'end'), key), { maxLength: 6 }), { size: 'medium' });
  await fc.assert(
    fc.asyncProperty(bursts, async (events) => {
      const due = new Set<string>();
      const running = new Map<string, (outcome: object) => void>();
      const work = (name: string) => (due.delete(name), new Promise<object>((end) => running.set(name, end)));
      const queue = new KeyedQueue({ concurrency: 4, work, groupOf: (name) => name[0]! });
      for (const burst of events) {
        for (const [event, name] of burst) {
          if (event === 'add') {
            due.add(name);
            queue.add(name);
          } else {
            running.get(name)?.({});
            running.delete(name);
          }
        }
        // A worker may pause for one turn of the event loop.
        await nextTurn();
        await nextTurn();
        const inGroup = (name: string) => [...running.keys()].filter((other) => other[0] === name[0]).length;
        expect([...due].filter((name) => !running.has(name) && running.size < 4 && inGroup(name) < 3)).toEqual([]);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
