import { randomInt } from 'node:crypto';
import { Command } from 'commander';
import { inCluster, positive } from '../in-cluster.js';
import { installApi } from '../../test/harness/install.js';
import { chaos } from './chaos.js';
import type { ChaosOptions } from './plan.js';

const options = new Command('npm run chaos --')
  .description("Mixes every fault over many runs, and checks the operator's promises from the API server's record.")
  .option('--runs <count>', 'how many runs', positive, 2000)
  .option('--kills <count>', 'how many times to SIGKILL the leader', positive, 50)
  .option('--seed <number>', 'repeats the plan of an earlier run', positive, randomInt(1, 2 ** 31))
  .parse()
  .opts<ChaosOptions>();

await inCluster('scripts/chaos/command.ts', { level: 'controllers', audit: true }, async () => {
  console.log(`Seed ${options.seed}`);
  await installApi();
  console.table(await chaos(options, console.log));
  console.log('Every promise held.');
});
