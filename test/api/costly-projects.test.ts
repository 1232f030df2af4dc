import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { projectRun, shellRun, useNamespace } from '../harness/index.js';
import { costly, withMain } from '../support/mlprojects.js';
import { configMap, packed } from '../support/source-objects.js';

const ns = useNamespace({ others: 1 });

/** The operator is the process that it was at the start, stayed small, and serves another namespace. */
async function expectUnharmed(name: string) {
  const other = ns.others[0]!;
  await other.create(shellRun(name, 'true'));
  await other.waitForRun(name, (run) => run.status?.jobName);
  const [, peakKiB] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${ns.operator.pid}/status`, 'utf8'))!;
  expect(Number(peakKiB) / 1024).toBeLessThan(400);
}

/** Fails at once, with its log, if the operator dies. */
const whileAlive = (work: Promise<unknown>) =>
  Promise.race([work, ns.operator.exited.then(() => expect.unreachable(`the operator died: ${ns.operator.log()}`))]);

test('costly MLprojects are refused, from a spec and from a ConfigMap', async () => {
  const refusals = Object.entries(costly).flatMap(([name, [mlproject, message]]) =>
    [`${name}-inline`, `${name}-copied`].map(async (run) => {
      const isInline = run.endsWith('-inline');
      if (!isInline) await ns.create(configMap(name, { MLproject: mlproject }));
      await ns.create(
        projectRun(run, isInline ? { project: { mlproject } } : { project: {}, source: { configMap: { name } } }),
      );
      const { status } = await ns.waitForRun(run, 'Failed');
      expect(status).toMatchObject({ reason: 'InvalidSpec', message: expect.stringMatching(message) });
    }),
  );
  await whileAlive(Promise.all([...refusals, expectUnharmed('meanwhile')]));
  await expectUnharmed('after-refusals');
});

test('40 runs of archives that unpack to 29 MB each get their Jobs', async () => {
  const data = 'a,b,c,d,e\n'.repeat(2_900_000);
  const binaryData = await packed({ MLproject: withMain('{}'), 'data.csv': data });
  const runs = Array.from({ length: 40 }, async (_, index) => {
    const name = `packed-${index}`;
    // A key of its own makes each a different source.
    await ns.create(configMap(name, { seed: String(index) }, binaryData));
    await ns.create(projectRun(name, { project: {}, source: { configMap: { name } } }));
    await ns.waitForRun(name, (run) => run.status?.jobName);
  });
  await whileAlive(Promise.all(runs));
  await expectUnharmed('after-archives');
});
