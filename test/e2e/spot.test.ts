import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { admin, BUSYBOX, NODE_NAME, ROOT, until, useNamespace } from '../harness/index.js';
import { provideVolume } from '../support/claims.js';
import { evict } from '../support/interruptions.js';

const ns = useNamespace();
const slow = { timeout: 300_000 };

/** The node has two of these, one for each rank, so that the scheduler must preempt to place a third pod. */
const SLOT = 'test.projectrun.dev/slot';

async function preempt() {
  const containers = [
    { name: 'urgent', image: BUSYBOX, command: ['sleep', '5'], resources: { limits: { [SLOT]: 1 } } },
  ];
  const spec = { priorityClassName: ns.name, restartPolicy: 'Never', containers };
  await ns.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'urgent' }, spec });
}

/** The ranks of an attempt, once it has saved a checkpoint. */
async function training(attempt: number) {
  const labels = { 'projectrun.dev/run': 'spot', 'projectrun.dev/attempt': String(attempt) };
  const areRunning = (pods: any[]) => pods.filter(({ status }) => status.phase === 'Running').length === 2;
  const ranks = await ns.waitForList('Pod', labels, areRunning, slow);
  ranks.sort((a, b) => a.spec.hostname.localeCompare(b.spec.hostname));
  await until('a checkpoint', async () => (await ns.podLog(ranks[0])).includes('saved step'), slow);
  return ranks;
}

test(
  'the example ends with the same weights after an eviction, a deletion and a preemption',
  { timeout: 900_000 },
  async () => {
    // Long before its pod, which is refused until the API server's cache has the class.
    await admin().create({
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: ns.name },
      value: 1000,
    });
    const slots = { [SLOT]: '2' };
    await admin().patch('Node', NODE_NAME, { status: { capacity: slots, allocatable: slots } }, 'status');
    const [claim, code, run] = parseAllDocuments(readFileSync(join(ROOT, 'examples/spot.yaml'), 'utf8')).map((each) =>
      each.toJS(),
    );
    await Promise.all([ns.create(claim), ns.create(code), provideVolume(ns, 'checkpoints')]);

    const env = [...run.spec.env, { name: 'SECONDS_PER_STEP', value: '0' }];
    await ns.create({ ...run, metadata: { name: 'undisturbed' }, spec: { ...run.spec, env } });
    await ns.waitForRun('undisturbed', { phase: 'Succeeded', attempts: 1 }, slow);
    const [weights] = /^weights \w{64}$/m.exec(await ns.logs('undisturbed'))!;

    run.spec.resources.limits[SLOT] = 1;
    await ns.create(run);
    const following = ns.cli(['logs', '-f', 'spot'], { timeout: 800_000 });
    await evict(ns, (await training(1))[1]);
    await ns.delete('Pod', (await training(2))[0].metadata.name);
    await training(3);
    await preempt();

    const { status } = await ns.waitForRun('spot', 'Succeeded', slow);
    expect(status.history).toMatchObject([
      { reason: 'Evicted', message: expect.stringMatching(/^rank 1 failed first: .*evicted.*19 of 20 interruptions/) },
      { reason: 'PodDeleted', message: expect.stringMatching(/^rank 0 failed first: .*deleted/) },
      {
        reason: 'Evicted',
        message: expect.stringMatching(/preempted.*17 of 20 interruptions and 1 of 1 retries left/),
      },
      { reason: 'Completed' },
    ]);
    const { stdout, stderr } = await following;
    expect(stdout).toContain(weights);
    const resumedAfter = [...stdout.matchAll(/^attempt \d starts after step (\d+)$/gm)].map(([, step]) => Number(step));
    expect(resumedAfter.map((step, index) => step > (resumedAfter[index - 1] ?? -1))).toEqual([true, true, true, true]);
    expect(stderr.match(/^--- .*?\)/gm)).toEqual(
      ['1 ended (Evicted)', '2 ended (PodDeleted)', '3 ended (Evicted)'].map((words) => `--- spot: attempt ${words}`),
    );
  },
);
