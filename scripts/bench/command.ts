import { cpus, loadavg } from 'node:os';
import { Command, Option } from 'commander';
import { inCluster, positive } from '../in-cluster.js';
import { type Contestant, contestants } from './contestants.js';
import { median } from './meters.js';
import { reporting } from './reporting.js';
import { chain, schedules } from './schedules.js';
import { table } from './table.js';
import { Track } from './track.js';
import { backlog, race, raceAndRestart, strangers, wide, withPods } from './trials.js';

const { floor, replay } = contestants;
const operator: Contestant = {
  ...contestants.operator,
  args: (...given) => [
    ...(profile ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : []),
    ...contestants.operator.args(...given),
  ],
};
const size = (nominal: number) => (nominal * percent) / 100;

const trials: Record<string, () => Promise<Record<string, number>>> = {
  floor: () => Track.use(floor, (track) => race(track, size(1000))),
  replay: () => Track.use(replay, (track) => race(track, size(1000))),
  race: () => Track.use(operator, (track) => race(track, size(1000))),
  large: () => Track.use(operator, (track) => raceAndRestart(track, size(10_000))),
  backlog: () => Track.use(operator, (track) => backlog(track, size(5000))),
  strangers: () => Track.use(operator, (track) => strangers(track, size(10_000))),
  pods: () => Track.use(operator, (track) => withPods(track, size(4000))),
  wide: () => Track.use(operator, (track) => wide(track, size(600))),
  schedules: () => Track.use(operator, (track) => schedules(track, size(1000))),
  chain: () => Track.use(operator, chain),
  metrics: () => Track.use(operator, (track) => reporting(track, size(1000))),
};

const names = Object.keys(trials);
const { only, rounds, percent, profile } = new Command('npm run bench --')
  .description('Measures the operator beside a bare-minimum controller, each trial on a fresh API server.')
  .addOption(new Option('--only <trials...>', 'the trials to run').choices(names).default(names, 'all'))
  .option('--rounds <count>', 'how often to run each, for the medians', positive, 3)
  .option('--percent <count>', 'use this share of the runs, for a quick look', positive, 100)
  .option('--profile <folder>', "write the operator's CPU profiles there; its figures are then worse")
  .parse()
  .opts<{ only: string[]; rounds: number; percent: number; profile?: string }>();

await inCluster('scripts/bench/command.ts', { level: 'api', audit: false }, async () => {
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]}`);
  const results = new Map(only.map((trial) => [trial, [] as Record<string, number>[]]));
  // Trials alternate, so that a busy minute does not fall on one contestant.
  for (let round = 1; round <= rounds; round++) {
    for (const [trial, all] of results) {
      const figures = await trials[trial]!();
      all.push(figures);
      console.log(round, trial, ...Object.entries(figures).map(([name, value]) => `${name}=${value.toFixed(2)}`));
    }
  }
  const figure = (trial: string, name: string) => median(results.get(trial)?.map((figures) => figures[name]!) ?? []);
  console.log(`\n${table(figure, size)}`);
});
