import type { Trial } from '../../../src/kinds/sweep/results.js';
import { spaceOf, valuesOf, type Point } from '../../../src/kinds/sweep/space.js';
import { suggest, type Search } from '../../../src/kinds/sweep/suggest.js';
import type { Problem } from './problems.js';
import { askOnce } from './python.js';
import { heading, quartiles, row, spread } from './table.js';

interface Setting {
  method: 'random' | 'bayes';
  parallelism: number;
  trials: number;
}

/** One sweep, in which the oldest of the active runs ends first. */
export function sweep(problem: Problem, { method, parallelism, trials }: Setting, seed: number) {
  const search: Search = { space: spaceOf(problem), method, seed, objective: { goal: 'minimize' } };
  const lossAt = (point: Point) => problem.loss(valuesOf(search.space, point).map(([, value]) => value as number));
  const all: Trial[] = [];
  for (let ended = 0; ended < trials; ended++) {
    while (all.length < Math.min(trials, ended + parallelism))
      all.push({ number: all.length + 1, point: suggest(search, all), rungs: [] });
    Object.assign(all[ended]!, { outcome: 'Succeeded', value: lossAt(all[ended]!.point) });
  }
  return all;
}

/** The best value of each seed's sweep. */
const ours = (problem: Problem, setting: Setting, seeds: number[]) =>
  seeds.map((seed) => Math.min(...sweep(problem, setting, seed).map(({ value }) => value!)));

/** `bayes` is its default TPE, which models each parameter alone. */
type OptunaSetting = Omit<Setting, 'method'> & { method: Setting['method'] | 'multivariate' };

async function optunas({ name, parameters, loss }: Problem, setting: OptunaSetting, seeds: number[]) {
  const bests = await askOnce<number[][]>('run_optuna.py', { name, parameters, ...setting, seeds });
  return bests.map(([value = NaN, ...point]) => {
    if (!(Math.abs(value - loss(point)) < 1e-6)) throw new Error(`${name} differs between Python and TypeScript`);
    return value;
  });
}

function verdict(bests: number[], theirs: number[]) {
  const [[, middle], [low, , high]] = [quartiles(bests), quartiles(theirs)];
  if (middle > high) return 'MISSED';
  return middle < low ? 'better' : 'within';
}

export async function printQuality(problems: Problem[], trials: number, seeds: number[]) {
  for (const parallelism of [1, 4]) {
    console.log(
      `\nThe best of ${trials} trials, ${parallelism} at a time: median (quartiles) of ${seeds.length} seeds\n`,
    );
    heading('Function', 'Ours', "Optuna's TPE", 'Its multivariate TPE', 'Its random', 'Our random', 'To each TPE');
    for (const problem of problems) {
      const bayes = { method: 'bayes', parallelism, trials } as const;
      // A random search does not look at results, so it is the same at any parallelism.
      const random = { method: 'random', parallelism: 1, trials } as const;
      const bests = ours(problem, bayes, seeds);
      const tpes = [
        await optunas(problem, bayes, seeds),
        await optunas(problem, { ...bayes, method: 'multivariate' }, seeds),
      ];
      const randoms = [await optunas(problem, random, seeds), ours(problem, random, seeds)];
      const verdicts = tpes.map((theirs) => verdict(bests, theirs)).join(', ');
      row(`${problem.name}, ${problem.about}`, ...[bests, ...tpes, ...randoms].map(spread), verdicts);
    }
  }
}
