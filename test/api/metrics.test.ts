import { describe, expect, test } from 'vitest';
import { shellRun, until } from '../harness/index.js';
import { evict, isHeld } from '../support/interruptions.js';
import { useLoggedNamespace } from '../support/logged-namespace.js';

// The kubelet here is a stand-in, so that a test decides what a log holds, and when it is cut or rotated.

const { ns, node, kubelet } = await useLoggedNamespace({ confirmDeletions: false });

const metrics = { names: ['loss'], step: 'step', totalSteps: 10 };

async function next(name: string) {
  const pod = await kubelet.start(name);
  const log = node.logOf(pod.metadata.name);
  const exit = (how = {}) => (log.end(), kubelet.finish(pod, how));
  return { pod, log, exit };
}

async function start(name: string, spec: object = {}) {
  await ns.create(shellRun(name, 'train', { metrics, ...spec }));
  return next(name);
}

const shows = (name: string, last: number) => ns.waitForRun(name, ({ status }) => status.metrics?.loss?.last === last);

/** Status as of the write that ended the run. */
async function ending(name: string, phase = 'Succeeded') {
  await ns.waitForRun(name, phase);
  return until('the record', () => ns.history(name).find(({ status }) => status.phase === phase)?.status);
}

describe.concurrent('metrics', () => {
  test('reach status as the run goes on, and are exact in the write that ends it', async () => {
    const { log, exit } = await start('live');
    log.print('step=1 loss=2.5 val_loss=0');
    await shows('live', 2.5);
    log.print('step=4 loss=0.5');
    const { progress } = (await shows('live', 0.5)).status;
    expect(progress).toMatchObject({ step: 4, totalSteps: 10, percent: 40, estimatedFinishTime: expect.any(String) });
    expect((await ns.kubectl(['get', 'prun', 'live'])).stdout).toMatch(/PROGRESS.*\n.* 40% /);

    log.print('step=5 loss=0.25', 'step=6 loss=nan', 'step=10 loss=0.75');
    await exit();
    const status = await ending('live');
    expect(status.metrics.loss).toEqual({
      ...{ last: 0.75, min: 0.25, max: 2.5, step: 10, count: 5, nonFiniteCount: 1, source: 'Log' },
      curve: { steps: [1, 4, 5, 10], values: [2.5, 0.5, 0.25, 0.75] },
    });
    expect(status.progress).toEqual({ step: 10, totalSteps: 10, percent: 100, summary: '100%' });
    expect(status.warnings).toBeUndefined();
  });

  test('sort runs in kubectl, after those that have none', async () => {
    const losses = { b: 0.5, c: 9.5, a: 1e-7, d: 10.5 };
    await ns.create(shellRun('sorted-none', 'train', { suspend: true }, { labels: { sorted: 'yes' } }));
    for (const [name, loss] of Object.entries(losses)) {
      await ns.create(shellRun(`sorted-${name}`, 'train', { metrics }, { labels: { sorted: 'yes' } }));
      (await next(`sorted-${name}`)).log.print(`loss=${loss}`);
    }
    for (const [name, loss] of Object.entries(losses)) await shows(`sorted-${name}`, loss);
    const { stdout } = await ns.kubectl(['get', 'prun', '-l', 'sorted', '--sort-by=.status.metrics.loss.last']);
    expect(stdout.match(/(?<=^sorted-)\w+/gm)).toEqual(['none', 'a', 'b', 'c', 'd']);
  });

  test('cover every attempt, one whose pod is gone too', async () => {
    const first = await start('spot', { recovery: { interruptions: 1 } });
    first.log.print('step=1 loss=9');
    await shows('spot', 9);
    await evict(ns, first.pod);
    first.log.print('step=2 loss=0.1');
    first.log.end();
    first.log.fault = (response) => response.end('unable to retrieve container logs for containerd://1');
    await kubelet.remove(first.pod);

    const second = await next('spot');
    second.log.print('step=2 loss=3');
    await second.exit({ exitCode: 1 });
    const status = await ending('spot', 'Failed');
    expect(status.metrics.loss).toMatchObject({ last: 3, min: 0.1, max: 9, count: 3 });
    expect(status.warnings).toBeUndefined();
  });

  test('are each counted once through streams that are cut, and a rotation', async () => {
    const { log, exit } = await start('cut');
    for (const loss of [3, 2]) {
      log.print(`step=1 loss=${loss}`);
      await shows('cut', loss);
      log.emit('cut');
    }
    await until('a new stream', () => log.listenerCount('line') > 0);
    log.print('loss=0.5');
    log.rotate();
    log.print('loss=1');
    await exit();
    const status = await ending('cut');
    expect([status.metrics.loss, status.warnings]).toMatchObject([{ last: 1, min: 0.5, count: 4 }, undefined]);
  });

  test('of a program that starts fast enough to have filled a file unseen may be missing', async () => {
    await ns.create(shellRun('hasty', 'train', { metrics }));
    const pod = await kubelet.nextPod('hasty');
    const log = node.logOf(pod.metadata.name);
    log.print(...Array<string>(20).fill('loss=1'.padEnd(100_000)));
    log.end();
    await kubelet.finish({ ...pod, status: { startTime: new Date(Date.now() - 2000).toISOString() } });
    expect((await ending('hasty')).warnings).toContainEqual(expect.stringContaining('may have rotated'));
  });

  test('that never appear are pointed out', async () => {
    const { log, exit } = await start('typo', { metrics: { names: ['loss', 'acc'] } });
    log.print('loss=2', 'loss=1 accuracy=1');
    await exit();
    const status = await ending('typo');
    expect(status.warnings).toEqual(['metrics: "acc" never appeared in the log; print each as name=value']);
    expect(status.progress).toEqual({ step: 2, summary: 'step 2' });
    const { stdout, stderr } = await ns.cli(['wait', 'typo']);
    expect(stdout).toBe('typo: Succeeded (Completed): the run completed');
    expect(stderr.split('\n')).toEqual([`typo: warning: ${status.warnings[0]}`, 'typo: metric loss: 1 (min 1, max 2)']);
  });

  test.for([
    ['answers with an error', (response: any) => response.writeHead(500).end('no runtime')],
    ['never answers', () => undefined],
  ] as const)('do not keep a run from ending when its node %s', async ([how, fault]) => {
    const name = `dead-${how.length}`;
    const { log, exit } = await start(name);
    log.print('step=1 loss=1');
    await shows(name, 1);
    log.fault = fault;
    log.removeAllListeners();
    await exit();
    expect((await ending(name)).warnings).toEqual([
      "metrics: values may be missing: a part of a pod's log could not be read",
    ]);
  });

  test('say that the log cannot be read for as long as that lasts', async () => {
    const { log } = await start('away');
    log.fault = (response) => response.writeHead(500).end('no runtime');
    log.emit('cut');
    await ns.waitForRun('away', ({ status }) => status.warnings?.[0]?.startsWith('metrics: the log cannot be read: '));
    log.print('loss=1');
    log.fault = undefined;
    await ns.waitForRun('away', ({ status }) => status.metrics && !status.warnings);
  });

  test('of a log that comes faster than it is read are sampled, say so, and end with the last value', async () => {
    const { log, exit } = await start('flood');
    const block = `2020-01-01T00:00:00.000000000Z loss=5 ${'x'.repeat(1000)}\n`.repeat(100);
    log.fault = (response) => {
      log.fault = undefined;
      const pour = (): unknown => (response.write(block) ? setImmediate(pour) : response.once('drain', pour));
      pour();
    };
    log.emit('cut');
    const warning = expect.stringContaining('the program printed faster than the operator reads');
    expect((await ns.waitForRun('flood', ({ status }) => status.warnings)).status.warnings).toEqual([warning]);
    log.print('step=1 loss=1');
    await exit();
    expect(await ending('flood')).toMatchObject({ metrics: { loss: { last: 1, max: 5 } }, warnings: [warning] });
  });

  test('show as plain lines when wait has no terminal', async () => {
    const { log, exit } = await start('awaited');
    const waiting = ns.cli(['wait', 'awaited']);
    let told = '';
    waiting.stderr.on('data', (chunk) => (told += chunk));
    log.print('step=4 loss=0.5');
    await until('a line of progress', () => told);
    await exit({ message: 'model=m.pt' });
    expect((await waiting).stderr.split('\n')).toEqual([
      'awaited: 40% (4/10), loss=0.5',
      'awaited: metric loss: 0.5 (min 0.5, max 0.5)',
      'awaited: output model: m.pt',
    ]);
  });

  test('are refused by the API server past their limits', async () => {
    const create = (names: string[]) => ns.create(shellRun('refused', 'train', { metrics: { names } }));
    await expect(create(Array.from({ length: 21 }, (_, index) => `m${index}`))).rejects.toThrow('at most 20');
    await expect(create(['loss, accuracy'])).rejects.toThrow('spec.metrics.names[0]');
    await expect(create([])).rejects.toThrow('at least 1');
  });

  test('cost a run that asks for none no request for its log', async () => {
    const { pod, exit } = await start('plain', { metrics: undefined });
    await ns.waitForRun('plain', 'Running');
    await exit({ message: 'model=m.pt' });
    const status = await ending('plain');
    expect([status.outputs, status.metricsReader]).toEqual([{ model: 'm.pt' }, undefined]);
    expect(node.requests).not.toContain(pod.metadata.name);
  });
});

test('a restart of the operator loses and repeats nothing, and tells of a log that was rotated meanwhile', async () => {
  const [kept, rotated] = [await start('kept', { retries: 1 }), await start('rotated')];
  kept.log.print('step=1 loss=9');
  await kept.exit({ exitCode: 1 });
  const second = await next('kept');
  for (const { log } of [second, rotated]) log.print('step=2 loss=2');
  await Promise.all([shows('kept', 2), shows('rotated', 2)]);
  const unseen = await start('unseen', { metrics: undefined });

  await ns.operator.stop('SIGKILL');
  for (const { log } of [second, rotated]) log.print('step=3 loss=0.5');
  rotated.log.rotate();
  for (const { log, exit } of [second, rotated]) {
    log.print('step=4 loss=1');
    await exit();
  }
  await unseen.exit({ message: 'model=m.pt' });
  await ns.waitForList('Job', { 'projectrun.dev/run': 'unseen' }, ([job]) => job.status.succeeded);
  await ns.delete('Pod', unseen.pod.metadata.name);
  await ns.startOperator();

  const status = await ending('kept');
  expect([status.metrics.loss, status.warnings]).toMatchObject([{ last: 1, min: 0.5, max: 9, count: 4 }, undefined]);
  expect((await ending('rotated')).warnings).toEqual([expect.stringMatching(/values may be missing: .*rotated/)]);
  expect((await ending('unseen')).outputs).toEqual({ model: 'm.pt' });

  const { resourceVersion } = (await ns.get('ProjectRun', 'rotated')).metadata;
  await ns.restartOperator();
  await ns.create(shellRun('marker', 'train', { suspend: true }));
  await ns.waitForRun('marker', 'Suspended');
  expect((await ns.get('ProjectRun', 'rotated')).metadata.resourceVersion).toBe(resourceVersion);
});

test('the pod with the outputs is held until the other ranks have finished', async () => {
  const first = await start('ranks', { metrics: undefined, torch: { nodes: 3 } });
  const [second, third] = [await next('ranks'), await next('ranks')];
  await first.exit({ message: 'model=m.pt' });
  await second.exit();
  await ns.waitFor('Pod', second.pod.metadata.name, (pod) => !isHeld(pod));
  expect(isHeld(await ns.get('Pod', first.pod.metadata.name))).toBe(true);
  await third.exit();
  expect((await ending('ranks')).outputs).toEqual({ model: 'm.pt' });
  await ns.waitForPods('ranks', (pods) => !pods.some(isHeld));
});
