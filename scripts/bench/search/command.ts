import { cpus, loadavg } from 'node:os';
import { Command, Option } from 'commander';
import { main } from '../../../test/harness/command.js';
import { positive } from '../../in-cluster.js';
import { PROBLEMS } from './problems.js';
import { printQuality } from './quality.js';
import { printSpeed } from './speed.js';
import { printStopping } from './stopping.js';

const PARTS = ['quality', 'speed', 'stopping'];

const options = new Command('npm run bench:search --')
  .description("Compares a sweep's search with Optuna's, and replays recorded curves with early stopping.")
  .addOption(new Option('--only <parts...>', 'which parts to run').choices(PARTS).default(PARTS))
  .option('--trials <count>', 'how many runs a sweep has', positive, 100)
  .option('--seeds <count>', 'how often to run each sweep', positive, 30)
  .parse()
  .opts<{ only: string[]; trials: number; seeds: number }>();

await main(async () => {
  const { only, trials } = options;
  const seeds = Array.from({ length: options.seeds }, (_, seed) => seed);
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]}`);
  if (only.includes('quality')) await printQuality(PROBLEMS, trials, seeds);
  if (only.includes('speed')) await printSpeed(PROBLEMS);
  if (only.includes('stopping')) await printStopping(trials, seeds);
  return 0;
});
