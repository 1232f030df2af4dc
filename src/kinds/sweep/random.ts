import { createHash } from 'node:crypto';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';

/** The next number from 0 up to, but not including, 1. */
export type Random = () => number;

/** Each run has its own sequence. The state is a hash, since a generator's first numbers are alike for nearby seeds. */
export function randomFor(seed: number, runNumber: number): Random {
  const hash = createHash('sha256').update(`${seed} ${runNumber}`).digest();
  const generator = xoroshiro128plusFromState([0, 4, 8, 12].map((offset) => hash.readInt32BE(offset)));
  return () => uniformFloat64(generator);
}

/** From the standard normal distribution, by the Box-Muller transform. */
export function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** An index, as likely as its weight. The weights add up to 1. */
export function weighted(random: Random, weights: readonly number[]): number {
  let rest = random();
  const index = weights.findIndex((weight) => (rest -= weight) < 0);
  return index < 0 ? weights.length - 1 : index;
}
