import assert from 'node:assert/strict';
import { cpus, loadavg } from 'node:os';
import { Command } from 'commander';
import PQueue from 'p-queue';
import { until } from '../../test/harness/until.js';
import { startLogNode } from '../../test/support/log-node.js';
import { DIGEST } from '../../test/support/sweeps.js';
import { inCluster, positive } from '../in-cluster.js';
import { contestants } from './contestants.js';
import { cpuMs, idle, median } from './meters.js';
import { leavePod } from './pod.js';
import { CONTAINER, NAMESPACES, Track } from './track.js';

const { runs, parallelism, rounds } = new Command('npm run bench:sweep --')
  .description("Compares the operator's CPU for a sweep with that for as many runs that are submitted one by one.")
  .option('--runs <count>', 'how many runs', positive, 2000)
  .option('--parallelism <count>', 'how many at once', positive, 16)
  .option('--rounds <count>', 'how often to run each', positive, 1)
  .parse()
  .opts<{ runs: number; parallelism: number; rounds: number }>();

const [namespace] = NAMESPACES;
const image = `${CONTAINER.image}@${DIGEST}`;
const names = Array.from({ length: runs }, (_, index) => `search-${index + 1}`);
const parameters = {
  lr: { min: 1e-5, max: 0.1, scale: 'log' },
  dropout: { min: 0, max: 0.5 },
  layers: { min: 1, max: 8, type: 'int' },
  optimizer: { values: ['adam', 'sgd', 'lion'] },
};

const cases = [
  { name: 'Random, with no objective', run: { image }, sweep: { method: 'random' } },
  {
    name: 'Bayesian, with early stopping',
    run: { image, metrics: { names: ['loss'] } },
    sweep: { method: 'bayes', objective: { metric: 'loss', goal: 'minimize' }, earlyStopping: { minSteps: 1 } },
  },
];

/** Each run ends as soon as it has a Job, and leaves a pod with a few lines of log. */
async function cpuMsPerRun(track: Track, submit: () => Promise<unknown>) {
  const node = await startLogNode(track.plane.api, track.plane.credentials);
  const finish = async (name: string) => {
    const job = await track.next('Job', name);
    node.logOf(job.name).print(...[3, 2, 1].map((scale) => `loss=${scale * Math.random()}`));
    node.logOf(job.name).end();
    await leavePod(track, job, job.name, { node: node.name });
    await track.complete(job);
  };
  await track.ready();
  await idle(track.process.pid);
  const before = cpuMs(track.process.pid);
  await Promise.all([...names.map(finish), submit()]);
  await idle(track.process.pid);
  node.stop();
  return (cpuMs(track.process.pid) - before) / runs;
}

function plainRuns(track: Track, run: object) {
  const one = (name: string) => () => Promise.all([track.next('Succeeded', name), track.submit(name, namespace, run)]);
  return cpuMsPerRun(track, () => new PQueue({ concurrency: parallelism }).addAll(names.map(one)));
}

async function oneSweep(track: Track, run: object, sweep: object) {
  const { api } = track.plane;
  const [made, ended] = [new Map<string, number>(), new Map<string, number>()];
  track.onStatus((name, status) => {
    if (!made.has(name)) made.set(name, performance.now());
    if (status?.finishTime && !ended.has(name)) ended.set(name, performance.now());
  });
  let status: any;
  const cpu = await cpuMsPerRun(track, async () => {
    const spec = { run: { ...CONTAINER, ...run }, parameters, maxRuns: runs, parallelism, ...sweep };
    const metadata = { name: 'search', namespace };
    await api.create({ apiVersion: contestants.operator.apiVersion, kind: 'RunSweep', metadata, spec });
    await until('every run to end', () => ended.size === runs, { timeout: 3_600_000 });
    await until('the sweep to end', async () => {
      ({ status } = await api.request('GET', api.path('RunSweep', 'search', namespace)));
      return status.finishTime;
    });
  });
  assert.deepEqual([status.phase, made.size], ['Succeeded', runs]);
  // The first run to end makes room for the first that had to wait, and so on.
  const endings = [...ended.values()];
  const waits = [...made.values()].slice(parallelism).map((time, index) => time - endings[index]!);
  return { cpu, typicalMs: median(waits), longestMs: Math.max(...waits), kib: JSON.stringify(status).length / 1024 };
}

await inCluster('scripts/bench/sweep.ts', { level: 'api', audit: false }, async () => {
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]}`);
  console.log('\n| Sweep | CPU per run | Plain runs | Ratio | Free slot, median | Longest | Status |');
  console.log('| --- | --- | --- | --- | --- | --- | --- |');
  for (let round = 0; round < rounds; round++) {
    for (const { name, run, sweep } of cases) {
      const plain = await Track.use(contestants.operator, (track) => plainRuns(track, run));
      const { cpu, typicalMs, longestMs, kib } = await Track.use(contestants.operator, (track) =>
        oneSweep(track, run, sweep),
      );
      const cells = [
        ...[cpu, plain].map((ms) => `${ms.toFixed(1)} ms`),
        (cpu / plain).toFixed(2),
        ...[typicalMs, longestMs].map((ms) => `${(ms / 1000).toFixed(2)} s`),
        `${kib.toFixed(0)} KiB`,
      ];
      console.log(`| ${name} | ${cells.join(' | ')} |`);
    }
  }
});
