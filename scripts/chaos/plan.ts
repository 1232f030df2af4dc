import fc from 'fast-check';
import { type StoryName, storyNames } from '../../test/faults/stories.js';
import { type Blow, type Mishap, mishapNames } from './mischief.js';

export interface ChaosOptions {
  seed: number;
  runs: number;
  kills: number;
}

/** The share of requests that go wrong. */
const MISHAP_PERCENT = 5;

/** The same seed gives the same runs, faults and order. How they interleave is up to the machine. */
export function planChaos({ seed, runs, kills }: ChaosOptions) {
  const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });
  const shuffled = <T>(items: T[]) => sample(fc.shuffledSubarray(items, { minLength: items.length }), 1)[0]!;
  const repeated = <T>(items: T[], count: number) =>
    Array.from({ length: count }, (_, index) => items[index % items.length]!);

  const dice = sample(fc.nat(1000), runs);
  const mishap = fc.oneof(
    { weight: 100 - MISHAP_PERCENT, arbitrary: fc.constant(undefined) },
    { weight: MISHAP_PERCENT, arbitrary: fc.constantFrom<Mishap>(...mishapNames) },
  );
  return {
    stories: shuffled(repeated<StoryName>(storyNames, runs)).map((name, index) => ({
      name,
      dice: dice[index]! / 1000,
    })),
    /** One for each request, in turn. */
    mishaps: sample(mishap, 10_000),
    blows: shuffled([
      ...repeated<Blow>(['kill before a write', 'kill after a write'], kills),
      ...repeated<Blow>(['cut watches', 'delay watches', 'expire watches'], kills),
      // These take many seconds each.
      ...repeated<Blow>(
        ['freeze', 'restart the API server', 'rotate the token', 'stop cleanly'],
        4 * Math.ceil(kills / 25),
      ),
    ]),
  };
}
