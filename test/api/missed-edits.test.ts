import { expect, test } from 'vitest';
import { standInKubelet, useNamespace } from '../harness/index.js';
import { rayCluster } from '../support/ray.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);

test('a key swapped in a worker group is told, and reaches later workers until it is swapped back', async () => {
  const cluster = rayCluster(ns, 'swapped');
  const [before, after] = [{ limits: { cpu: '1' } }, { requests: { cpu: '2' } }];
  await cluster.launch(kubelet, { workerGroups: [{ name: 'cpu', resources: before }] });
  await cluster.workers(1);

  await cluster.edit({ resources: after, replicas: 2 });
  const { status } = await ns.waitForRun('swapped', { observedGeneration: 2 });
  expect(status.warnings).toEqual([expect.stringContaining('can reach Ray workers made since')]);
  await cluster.workers(1, 2);

  await cluster.edit({ resources: before, replicas: 3 });
  expect((await ns.waitForRun('swapped', { observedGeneration: 3 })).status.warnings).toBeUndefined();
  const workers = await cluster.workers(1, 2, 3);
  expect(workers.map(({ spec }) => spec.containers[0].resources.requests.cpu)).toEqual(['1', '2', '1']);
});
