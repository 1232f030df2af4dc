import { expect, onTestFinished, test } from 'vitest';
import { calls } from '../faults/call.js';
import { Replica } from '../faults/replica.js';
import { shellRun, useNamespace } from '../harness/index.js';

const ns = useNamespace({ operator: false });
const RUNS = 100;

test('a sweep joins and leaves its viewer one request at a time, and with a few reconciles for each run', async () => {
  const names = Array.from({ length: RUNS }, (_, index) => `sweep-${index}`);
  // Suspended runs have their viewer, and no pods.
  const spec = { suspend: true, tensorboard: { logdir: 'gs://bucket/logs' } };
  await Promise.all(names.map((name) => ns.create(shellRun(name, 'true', spec))));

  const replica = await Replica.create({ namespaces: [ns.name] });
  onTestFinished(() => replica.close());
  const patches = { open: 0, mostOpen: 0 };
  replica.proxy.always(calls('patch', 'runviewers'), async ({ call, forward, relay }) => {
    // The first to join make the map of annotations, in a patch that the server refuses cheaply if it comes late.
    const counts = Number(!call.body.includes('"annotations"'));
    patches.mostOpen = Math.max(patches.mostOpen, (patches.open += counts));
    const reply = await forward();
    patches.open -= counts;
    relay(reply);
  });
  await replica.start();

  await ns.waitForList('RunViewer', {}, ([viewer]) => viewer?.metadata.ownerReferences.length === RUNS);
  await ns.waitForList('ProjectRun', {}, (runs) => runs.every(({ status }) => status.tensorboard?.url));
  await Promise.all(names.map((name) => ns.patch('ProjectRun', name, { spec: { tensorboard: null } })));
  await ns.waitForList('RunViewer', {}, (viewers) => viewers.length === 0);

  expect(patches.mostOpen).toBe(1);
  expect(replica.proxy.calls.filter(calls('patch', 'runviewers')).length).toBeLessThan(1.5 * RUNS);
  const reconciles = /^projectrun_reconcile_duration_seconds_count\{queue="runs"\} (\d+)/m;
  expect(Number(reconciles.exec(await replica.process.metrics())![1])).toBeLessThan(15 * RUNS);
});
