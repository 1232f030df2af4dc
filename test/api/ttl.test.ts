import { expect, test } from 'vitest';
import { shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { untilSecondsAfter } from '../support/clock.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);

async function runToEnd(run: any, exitCode: number) {
  const { name } = run.metadata;
  await ns.create(run);
  await kubelet.finish(await kubelet.start(name), { exitCode });
  return (await ns.waitForRun(name, exitCode ? 'Failed' : 'Succeeded')).status;
}

async function childrenGone(name: string) {
  for (const kind of ['Job', 'Pod', 'Service']) {
    await ns.waitForList(kind, { 'projectrun.dev/run': name }, (items) => items.length === 0);
  }
}

test.concurrent.for([
  ['succeeded', 0, 3],
  ['failed', 7, 3],
  ['at-once', 7, 0],
] as const)('%s: the children go when it is time, and the record stays', async ([name, exitCode, ttl]) => {
  const status = await runToEnd(shellRun(name, 'train', { ttlAfterFinished: `${ttl}s` }), exitCode);
  await childrenGone(name);
  expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(status.finishTime) + ttl * 1000);
  const { phase, reason, finishTime, jobName } = status;
  expect((await ns.get('ProjectRun', name)).status).toMatchObject({ phase, reason, finishTime, jobName, exitCode });
});

test.concurrent('a run’s Service goes too', async () => {
  await ns.create(shellRun('torch', 'train', { torch: { nodes: 2 }, ttlAfterFinished: '1s' }));
  await ns.waitForList('Service', { 'projectrun.dev/run': 'torch' }, (services) => services.length === 1);
  for (const pod of [await kubelet.start('torch'), await kubelet.start('torch')])
    await kubelet.finish(pod, { exitCode: 0 });
  await childrenGone('torch');
  await ns.waitForRun('torch', 'Succeeded');
});

test.concurrent('the template’s ttlSecondsAfterFinished is the default, and never reaches the Job', async () => {
  const run = shellRun('inherited', 'train');
  run.spec.jobTemplate.spec.ttlSecondsAfterFinished = 0;
  await ns.create(run);
  const pod = await kubelet.start('inherited');
  expect((await ns.jobs('inherited'))[0].spec).not.toHaveProperty('ttlSecondsAfterFinished');
  await kubelet.finish(pod, { exitCode: 0 });
  await childrenGone('inherited');
  await ns.waitForRun('inherited', 'Succeeded');
});

test.concurrent.for([
  ['kept', undefined],
  ['kept-long', '365d'],
] as const)('%s: the children stay, until a short one is set after the ending', async ([name, ttlAfterFinished]) => {
  const { finishTime } = await runToEnd(shellRun(name, 'train', { ttlAfterFinished }), 0);
  await untilSecondsAfter(3, finishTime);
  expect(await ns.jobs(name)).toHaveLength(1);
  await ns.patch('ProjectRun', name, { spec: { ttlAfterFinished: '1s' } });
  await childrenGone(name);
});
