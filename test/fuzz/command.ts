import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { fuzz } from './fuzz.js';
import { targets } from './targets.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: String(randomInt(2 ** 31)) }, runs: { type: 'string', default: '5000' } },
});
const [seed, runs] = [Number(values.seed), Number(values.runs)];
const names = Object.keys(targets);
if (
  !Number.isInteger(seed) ||
  !Number.isInteger(runs) ||
  runs < 1 ||
  positionals.some((name) => !names.includes(name))
) {
  console.error(`usage: npm run fuzz -- [--seed NUMBER] [--runs NUMBER] [${names.join(' | ')}]...`);
  process.exit(2);
}

for (const name of positionals.length > 0 ? positionals : names) {
  try {
    await fuzz(name, seed, runs);
    console.log(`${name}: ${runs} inputs pass, with the seed ${seed}`);
  } catch (error) {
    console.error((error as Error).message);
    process.exitCode = 1;
  }
}
