import { SWEEP_DEFAULTS, type EarlyStopping, type Objective } from '../../../src/api/sweep.js';
import { pointsFor, Series } from '../../../src/features/metrics/series.js';
import { isBehind, rungsOf, rungSteps } from '../../../src/kinds/sweep/halving.js';
import { randomFor } from '../../../src/kinds/sweep/random.js';
import { hasResult, type Trial } from '../../../src/kinds/sweep/results.js';
import { median } from '../meters.js';
import { askOnce } from './python.js';
import { heading, row, spread } from './table.js';

const RECORDED = { settings: 200, epochs: 27 };
const OBJECTIVE: Objective = { metric: 'loss', goal: 'minimize' };
const RULES: EarlyStopping[] = [{ minSteps: 1 }, { minSteps: 3 }, { minSteps: 3, reductionFactor: 2 }, { minSteps: 9 }];

/** The loss after each epoch. */
type Curve = number[];

/** The active runs do an epoch each in turn, and one that is behind stops at once. */
function replay(curves: Curve[], rule: EarlyStopping) {
  const steps = rungSteps(rule, RECORDED.epochs);
  const runs = curves.map((curve, index) => {
    const trial: Trial = { number: index + 1, point: [index], rungs: [] };
    return { curve, trial, series: new Series(pointsFor(1)) };
  });
  const trials = runs.map(({ trial }) => trial);
  let epochs = 0;
  while (trials.some(({ outcome }) => !outcome)) {
    const active = runs.filter(({ trial }) => !trial.outcome).slice(0, SWEEP_DEFAULTS.parallelism);
    for (const { curve, trial, series } of active) {
      epochs++;
      trial.value = curve[series.count]!;
      series.add(series.count + 1, trial.value);
      const known = trial.rungs;
      trial.rungs = rungsOf(known, series.toStatus('Log'), steps, OBJECTIVE);
      if (series.count === curve.length) trial.outcome = 'Succeeded';
      else if (trial.rungs !== known && isBehind(trial, trials, rule, OBJECTIVE)) trial.outcome = 'StoppedEarly';
    }
  }
  return { epochs, best: Math.min(...trials.filter(hasResult).map(({ value }) => value!)) };
}

const bestOf = (curves: Curve[]) => Math.min(...curves.map((curve) => curve.at(-1)!));

function shuffled(curves: Curve[], seed: number) {
  const keyed = curves.map((curve, index) => ({ curve, key: randomFor(seed, index)() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ curve }) => curve);
}

export async function printStopping(trials: number, seeds: number[]) {
  const recorded = await askOnce<Curve[]>('record_curves.py', RECORDED);
  const sweeps = seeds.map((seed) => shuffled(recorded, seed).slice(0, trials));
  const bests = sweeps.map(bestOf);
  const runs = sweeps[0]!.length;
  const percent = (share: number) => `${(100 * share).toFixed(0)}%`;
  console.log(`\nEarly stopping of ${runs} runs of ${RECORDED.epochs} epochs, over ${seeds.length} seeds\n`);
  heading('Rungs', 'Epochs saved', 'Best loss', 'Same winner', 'Worse by, median', 'At most', 'Fewer runs instead');
  row('None', '', spread(bests), '', '', '', '');
  for (const rule of RULES) {
    const replays = sweeps.map((curves) => replay(curves, rule));
    const losses = replays.map(({ best }, index) => best / bests[index]! - 1);
    // The other way to spend as few epochs.
    const fewer = replays.map(({ epochs }, index) =>
      bestOf(sweeps[index]!.slice(0, Math.ceil(epochs / RECORDED.epochs))),
    );
    row(
      rungSteps(rule, RECORDED.epochs).join(', '),
      percent(1 - median(replays.map(({ epochs }) => epochs)) / (runs * RECORDED.epochs)),
      spread(replays.map(({ best }) => best)),
      `${losses.filter((loss) => loss === 0).length} of ${seeds.length}`,
      percent(median(losses)),
      percent(Math.max(...losses)),
      spread(fewer),
    );
  }
}
