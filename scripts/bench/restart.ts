import { cpus, loadavg } from 'node:os';
import { Command } from 'commander';
import { BUSYBOX } from '../../test/harness/addresses.js';
import { runLabel, shellRun } from '../../test/harness/builders.js';
import { STAND_IN_LABEL } from '../../test/harness/cluster/stand-in-node.js';
import { installApi } from '../../test/harness/install.js';
import { Namespace } from '../../test/harness/namespace.js';
import { startOperator } from '../../test/harness/operator.js';
import { standInKubelet } from '../../test/harness/stand-in-kubelet.js';
import { untilSecondsAfter } from '../../test/support/clock.js';
import { inCluster, positive } from '../in-cluster.js';
import { median } from './meters.js';

const { rounds } = new Command('npm run bench:restart --')
  .description(
    "Times a run's restart beside a bare Job's replacement pod: from the end of one pod to the creation of the next.",
  )
  .option('--rounds <count>', 'how often to time each', positive, 5)
  .parse()
  .opts<{ rounds: number }>();

const bareJob = (spec: object) => (name: string) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: {
    ...spec,
    podReplacementPolicy: 'Failed',
    template: {
      metadata: { labels: runLabel(name) },
      spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: BUSYBOX }] },
    },
  },
});
const run = (spec: object) => (name: string) => shellRun(name, 'train', spec);
const recovering = run({ recovery: { interruptions: 1 } });

// A Job backs off after any failed pod. Its next pod after a success shows how long it takes with no back-off.
const withoutBackOff = { make: bareJob({ completions: 2 }), exitCode: 0 };
const cases = [
  {
    name: 'A failure; both back off for 10 s',
    ours: { make: run({ retries: 1 }), exitCode: 1 },
    bare: { make: bareJob({ backoffLimit: 1 }), exitCode: 1 },
  },
  {
    name: 'A deleted pod that is killed',
    ours: { make: recovering, exitCode: 143, isDeleted: true },
    bare: withoutBackOff,
  },
  {
    name: 'A deleted pod that exits with 0',
    ours: { make: recovering, exitCode: 0, isDeleted: true },
    bare: withoutBackOff,
  },
].map((each) => ({ ...each, seconds: { ours: [] as number[], bare: [] as number[] } }));

await inCluster('scripts/bench/restart.ts', { level: 'controllers', audit: false }, async () => {
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]}`);
  await installApi();
  const namespace = await new Namespace('restarts').setUp({ [STAND_IN_LABEL]: 'true' });
  const kubelet = standInKubelet(namespace, { confirmDeletions: false });
  const operator = await startOperator({ namespaces: [namespace.name] });

  async function time(name: string, { make, exitCode, isDeleted }: any) {
    await namespace.create(make(name));
    const pod = await kubelet.start(name);
    if (isDeleted) await namespace.delete('Pod', pod.metadata.name, { gracePeriodSeconds: 30 });
    // The Job controller gathers changes for a second, and back-offs count from whole seconds. Both start afresh.
    await untilSecondsAfter(2);
    await kubelet.finish(pod, { exitCode });
    const endedAt = performance.now();
    if (isDeleted) await kubelet.remove(pod);
    await kubelet.nextPod(name);
    return (performance.now() - endedAt) / 1000;
  }

  try {
    // They alternate, so that a busy minute does not fall on one.
    for (let round = 1; round <= rounds; round++) {
      for (const [index, { ours, bare, seconds }] of cases.entries()) {
        seconds.ours.push(await time(`run-${index}-${round}`, ours));
        seconds.bare.push(await time(`job-${index}-${round}`, bare));
      }
    }
  } finally {
    await operator.stop();
    namespace.close();
  }

  console.log('\n| After | A run | A bare Job | Longer by | Ratio |\n| --- | --- | --- | --- | --- |');
  for (const { name, seconds } of cases) {
    const [ours, bare] = [median(seconds.ours), median(seconds.bare)];
    const cells = [ours, bare, ours - bare].map((each) => `${each.toFixed(2)} s`);
    console.log(`| ${name} | ${cells.join(' | ')} | ${(ours / bare).toFixed(2)} |`);
  }
});
