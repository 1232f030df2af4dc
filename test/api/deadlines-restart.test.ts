import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { shellRun, standInKubelet, startOperator, until, useNamespace } from '../harness/index.js';
import { untilSecondsAfter } from '../support/clock.js';

const ns = useNamespace({ operator: false });
const kubelet = standInKubelet(ns);
const edit = (name: string, spec: object) => ns.patch('ProjectRun', name, { spec });
const start = () => startOperator({ namespaces: [ns.name] });

/** One run that runs, one that waits and one that has ended. */
async function makeThree(prefix: string) {
  await Promise.all(['running', 'waiting', 'ended'].map((name) => ns.create(shellRun(`${prefix}-${name}`, 'train'))));
  await kubelet.start(`${prefix}-running`);
  await kubelet.finish(await kubelet.start(`${prefix}-ended`), { exitCode: 0 });
  await ns.waitForRun(`${prefix}-running`, 'Running');
  await ns.waitForRun(`${prefix}-ended`, 'Succeeded');
}

/** Sets each run's deadline to so many seconds from now. */
async function setDeadlines(prefix: string, seconds: number) {
  const fields = { running: 'timeout', waiting: 'startTimeout', ended: 'ttlAfterFinished' };
  for (const [name, field] of Object.entries(fields)) {
    const { metadata, status } = await ns.get('ProjectRun', `${prefix}-${name}`);
    const elapsed = Date.now() - Date.parse(status.finishTime ?? status.startTime ?? metadata.creationTimestamp);
    await edit(metadata.name, { [field]: `${Math.ceil(elapsed / 1000) + seconds}s` });
  }
}

async function deadlinesMet(prefix: string) {
  await ns.waitForRun(`${prefix}-running`, { reason: 'TimedOut' });
  await ns.waitForRun(`${prefix}-waiting`, { reason: 'StartTimedOut' });
  await ns.waitForList('Job', { 'projectrun.dev/run': `${prefix}-ended` }, (jobs) => jobs.length === 0);
}

/** Each watch is opened again about once a minute, whatever the runs do, so those requests do not count. */
function workIn(metrics: string) {
  const total = (name: string) =>
    metrics
      .split('\n')
      .filter((line) => line.startsWith(`projectrun_${name}`))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  return {
    reconciles: total('reconcile_duration_seconds_count'),
    requests: total('api_requests_total') - total('watch_restarts_total'),
  };
}

test('every deadline and a suspension outlive the operator, and none is polled for', async () => {
  const first = await start();
  await ns.create(shellRun('suspended', 'train'));
  await Promise.all([kubelet.start('suspended'), ...['overdue', 'due-later', 'far'].map(makeThree)]);
  await edit('suspended', { suspend: true });
  await ns.waitForRun('suspended', 'Suspended');
  await setDeadlines('far', 90 * 86_400);
  await first.stop('SIGKILL');

  await setDeadlines('overdue', 5);
  await untilSecondsAfter(6);
  await setDeadlines('due-later', 5);
  const second = await start();

  // Had the clocks begun again at the restart, this shorter one would run out first.
  await ns.create(shellRun('yardstick', 'train', { startTimeout: '4s' }));
  await ns.waitForRun('yardstick', { reason: 'StartTimedOut' });
  expect((await ns.get('ProjectRun', 'overdue-running')).status.reason).toBe('TimedOut');
  expect((await ns.get('ProjectRun', 'overdue-waiting')).status.reason).toBe('StartTimedOut');
  expect(await ns.jobs('overdue-ended')).toEqual([]);
  await deadlinesMet('due-later');

  expect((await ns.get('ProjectRun', 'suspended')).status.phase).toBe('Suspended');
  await edit('suspended', { suspend: false });
  await kubelet.finish(await kubelet.start('suspended'), { exitCode: 0 });
  await ns.waitForRun('suspended', 'Succeeded');

  // Three deadlines are still to come, and yet the operator falls silent.
  await until('five seconds of silence', async () => {
    const before = workIn(await second.metrics());
    await untilSecondsAfter(5);
    const after = workIn(await second.metrics());
    return before.reconciles > 0 && before.requests > 0 && isDeepStrictEqual(before, after);
  });
  expect((await ns.get('ProjectRun', 'far-running')).status.phase).toBe('Running');
  await second.stop();
});
