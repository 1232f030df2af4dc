import { afterAll, expect, test } from 'vitest';
import { calls, isWrite } from '../faults/call.js';
import { loseReply, refuse } from '../faults/faults.js';
import { FaultProxy } from '../faults/proxy.js';
import { standInKubelet, until, useNamespace } from '../harness/index.js';
import { rayCluster } from '../support/ray.js';

const proxy = await FaultProxy.start();
afterAll(() => proxy.close());
const ns = useNamespace({ operator: { server: proxy.url } });
const kubelet = standInKubelet(ns);
const group = (replicas: number) => ({ workerGroups: [{ name: 'cpu', replicas }] });

test('with no news of pods and with replies lost, it makes no worker too many and picks no second victim', async () => {
  const cluster = rayCluster(ns, 'blind');
  await cluster.launch(kubelet, group(1));
  const [first] = await cluster.workers(1);

  const deliver = proxy.stallWatches('pods');
  void proxy.inject(calls('create', 'pods'), loseReply(), 4);
  await cluster.edit({ replicas: 3 });
  await cluster.workers(1, 2, 3);

  // It does not see the third start, and picks it. The late news must not make it pick the second too.
  await kubelet.start((await cluster.workers(1, 2, 3))[2]);
  void proxy.inject(calls('delete', 'pods'), loseReply());
  await cluster.edit({ replicas: 2 });
  await cluster.workers(1, 2);
  deliver();

  await kubelet.start(first);
  await cluster.group({ desired: 2, ready: 1, indexes: '1-2', nextIndex: 4 });
  await cluster.workers(1, 2);
});

test('no pod is made or deleted for a decision that could not be stored', async () => {
  const cluster = rayCluster(ns, 'unstored');
  await cluster.launch(kubelet, group(1));
  const [first] = await cluster.workers(1);
  await ns.waitForRun('unstored', ({ status }) => status.ray.workerGroups[0].indexes === '1');

  const isStatusWrite = calls('write', 'projectruns/status', '"indexes":"2"');
  const heal = proxy.always(isStatusWrite, refuse(500));
  await cluster.edit({ workersToDelete: [first.metadata.name] });
  await until('three tries', () => Promise.resolve(proxy.calls.filter(isStatusWrite).length >= 3));
  await cluster.workers(1);
  heal();
  await cluster.workers(2);
});

test('a restart writes nothing for an autoscaled run at rest', async () => {
  const cluster = rayCluster(ns, 'resting');
  await cluster.launch(kubelet, { autoscale: true, workerGroups: [{ name: 'cpu', replicas: 1, maxReplicas: 2 }] });
  const { metadata, status } = await kubelet.start((await cluster.workers(1))[0]);
  await cluster.group({ ready: 1 });
  await ns.waitForList('ConfigMap', {}, (all) => all.some(({ data }) => data.state?.includes(status.podIP)));

  await ns.operator.stop('SIGKILL');
  const before = proxy.calls.length;
  await ns.startOperator();
  // Every run is queued at the start, so once a later one has been served this one has too.
  await rayCluster(ns, 'later').launch(kubelet, {});
  const writes = proxy.calls.slice(before).filter(isWrite);
  expect(writes.filter(({ name = '', body }) => `${name}${body}`.includes('resting'))).toEqual([]);
  expect((await cluster.workers(1))[0].metadata.uid).toBe(metadata.uid);
});
