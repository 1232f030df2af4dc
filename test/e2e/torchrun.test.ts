import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRun, ROOT, runLabel, until, useNamespace } from '../harness/index.js';
import { torchImage } from '../support/distributed.tools.js';

const ns = useNamespace();
const slow = { timeout: 300_000 };

/** Two nodes that meet, and then do `rest`. */
function torchRun(name: string, rest: string) {
  const script = `import time, torch.distributed as dist
dist.init_process_group("gloo")
dist.barrier()
print("met", flush=True)
${rest}`;
  const command = ['torchrun', '--no-python', 'python', '-c', script];
  return projectRun(name, { image: torchImage.ref, command, torch: { nodes: 2 } });
}

test('the example all-reduces across two pods', slow, async () => {
  await ns.kubectl(['apply', '-f', join(ROOT, 'examples/torchrun.yaml')]);
  await ns.waitForRun('all-reduce', 'Succeeded', slow);
  expect(await ns.logs('all-reduce')).toContain('rank 0 of 2: the sum is 3');
  const { stdout } = await ns.cli(['logs', 'all-reduce', '--rank', '1']);
  expect(stdout).toContain('rank 1 of 2: the sum is 3');
  expect(stdout).not.toContain('rank 0 of 2');
});

test('the rank that crashed is named, not the one that lost its peer', slow, async () => {
  await ns.create(torchRun('crash', 'if dist.get_rank() == 1: raise ValueError("bad batch")\ndist.barrier()'));
  const { status } = await ns.waitForRun('crash', 'Failed', slow);
  expect(status.message).toMatch(/^rank 1 failed first: /);
  expect(status.torch).toEqual({ failedRank: 1 });
  expect(status.logTail).toContain('ValueError: bad batch');
});

test('a timeout stops every rank, and leaves no pod or Service', slow, async () => {
  await ns.create(torchRun('endless', 'time.sleep(3600)'));
  await ns.waitForPods('endless', (pods) => pods.filter(({ status }) => status.phase === 'Running').length === 2);
  await until('both ranks to meet', async () => (await ns.logs('endless')).match(/^met$/gm)?.length === 2, slow);
  await ns.patch('ProjectRun', 'endless', { spec: { timeout: '1s' } });
  const { status } = await ns.waitForRun('endless', { phase: 'Failed', reason: 'TimedOut' });
  expect(status.torch).toBeUndefined();
  expect(await ns.pods('endless')).toEqual([]);
  expect(await ns.list('Service', runLabel('endless'))).toEqual([]);
});
