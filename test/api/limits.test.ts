import { expect, test } from 'vitest';
import { shellRun, useNamespace } from '../harness/index.js';

const ns = useNamespace();
/** About this many KiB of variables, 1 KiB each. */
const env = (kib: number) =>
  Array.from({ length: kib }, (_, index) => ({
    name: `V${String(index).padStart(5, '0')}`,
    value: 'x'.repeat(995),
  }));

test.concurrent('a spec just within its limit gets a Job with all of it', async () => {
  await ns.create(shellRun('large', 'true', { env: env(380) }));
  await ns.waitForRun('large', (run) => run.status.jobName);
  const [job] = await ns.jobs('large');
  expect(job.spec.template.spec.containers[0].env).toEqual(expect.arrayContaining([env(380).at(-1)]));
});

test.concurrent.for([390, 1400])('a spec of %i KiB fails with the limit, and makes nothing', async (kib) => {
  const name = `huge-${kib}`;
  await ns.create(shellRun(name, 'true', { env: env(kib) }));
  const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec' });
  expect(status.message).toContain('over the limit of 384 KiB');
  expect(await ns.jobs(name)).toEqual([]);
});

test.concurrent.for([
  ['17 worker groups', Array.from({ length: 17 }, (_, index) => ({ name: `g${index}` })), /at most 16 items/],
  ['501 workers', [{ name: 'cpu', replicas: 501 }], /replicas.*less than or equal to 500/],
] as const)('the API server refuses %s, and names the limit', async ([, workerGroups, message]) => {
  await expect(ns.create(shellRun('crowd', 'true', { ray: { workerGroups } }))).rejects.toThrow(message);
});
