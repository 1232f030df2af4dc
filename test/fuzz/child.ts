// Feeds one target its inputs, and tells the parent of each first: the reader may never return.
import { inspect } from 'node:util';
import fc from 'fast-check';
import { targets } from './targets.js';

/** CPU time, which a busy machine does not stretch. The slowest input within the limits takes about a fifth of it. */
const MAX_CPU_SECONDS = 5;

const [name = '', seed, runs] = process.argv.slice(2);
const target = targets[name]!;

const property = fc.asyncProperty(target.inputs, async (input) => {
  const shown = inspect(input, { depth: null, breakLength: Infinity, maxStringLength: 200, compact: true });
  await new Promise((sent) => process.send!(shown, sent));
  const before = process.cpuUsage();
  await target.check(input);
  const seconds = process.cpuUsage(before).user / 1e6;
  if (seconds > MAX_CPU_SECONDS) throw new Error(`it took ${seconds} s of CPU`);
});

const { failed, errorInstance } = await fc.check(property, {
  seed: Number(seed),
  numRuns: Number(runs),
  examples: target.examples.map((input): [unknown] => [input]),
  endOnFailure: true,
  plugins: [fc.unbiased()],
});
if (failed) console.error(String((errorInstance as Error).stack).slice(0, 2000));
process.exit(failed ? 1 : 0);
