import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { BUSYBOX, ROOT, useNamespace } from '../harness/index.js';
import { scheduleLabel, waitForTime } from '../support/schedules.js';

const ns = useNamespace();
const KILLS = 3;

test('a scheduled chain runs once for each time while the operator is killed again and again', async () => {
  const example = parse(readFileSync(join(ROOT, 'examples/schedule.yaml'), 'utf8').replaceAll('busybox:1.37', BUSYBOX));
  await ns.create({ ...example, spec: { ...example.spec, schedule: '@every 6s', concurrencyPolicy: 'Allow' } });
  let last = '';
  for (let kill = 0; kill < KILLS; kill++) {
    // As its runs are being made.
    last = (await waitForTime(ns, 'nightly', ({ id, runs }: any) => runs && id > last)).id;
    await ns.restartOperator('SIGKILL');
  }
  await waitForTime(ns, 'nightly', ({ id, runs }: any) => runs && id > last);
  await ns.patch('RunSchedule', 'nightly', { spec: { suspend: true } });
  const { status } = await ns.waitFor(
    'RunSchedule',
    'nightly',
    (each) => each.status.observedGeneration === 2 && !each.status.active,
  );

  const started = status.times.filter(({ phase }: any) => phase !== 'Skipped');
  expect(started.length).toBeGreaterThan(KILLS);
  for (const [index, { id, time, phase }] of status.times.entries()) {
    // Only an outage, which is told, leaves a gap.
    const next = status.times[index + 1];
    if (phase === 'Skipped') continue;
    if (next) expect(Date.parse(next.time) - Date.parse(time)).toBe(6000);
    expect([phase, await ns.logs(`nightly-${id}-train`)]).toEqual(['Succeeded', `training on s3://data/${time}\n`]);
  }
  const counts = [await ns.list('ProjectRun', scheduleLabel('nightly')), await ns.list('Job'), await ns.list('Pod')];
  expect(counts.map(({ length }) => length)).toEqual(Array(3).fill(2 * started.length));
});
