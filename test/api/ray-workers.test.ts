import { describe, expect, test } from 'vitest';
import { runLabel, standInKubelet, until, useNamespace } from '../harness/index.js';
import { groupOf, rayCluster, rayRun, workerLabels } from '../support/ray.js';

const ns = useNamespace({ others: 1 });
const kubelet = standInKubelet(ns);
const group = (fields: object = {}) => ({ workerGroups: [{ name: 'cpu', ...fields }] });

describe.concurrent('workers', () => {
  test("are copies of the run's pod with their group's settings, made when the head has a node", async () => {
    const cluster = rayCluster(ns, 'copies');
    const podTemplate = {
      spec: { nodeSelector: { pool: 'gpu' }, containers: [{ name: 'main', env: [{ name: 'B', value: '2' }] }] },
    };
    const gpu = { name: 'gpu', resources: { limits: { cpu: 1.5, memory: '1.5Gi', 'nvidia.com/gpu': 2 } }, podTemplate };
    const spec = { env: [{ name: 'A', value: '1' }], resources: { requests: { cpu: '4' } } };
    await ns.create(rayRun('copies', { workerGroups: [{ name: 'cpu' }, gpu] }, spec));
    const head = await kubelet.nextPod('copies', 'main');
    await cluster.group({ desired: 1, ready: 0, reason: 'WaitingForHead' });
    expect(await ns.list('Pod', workerLabels('copies'))).toEqual([]);

    await kubelet.bind(head);
    const [plain, special] = await cluster
      .workers(1, 1)
      .then((pods) => pods.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name)));
    const { status, metadata } = await ns.get('ProjectRun', 'copies');
    expect(special.metadata.ownerReferences).toMatchObject([{ uid: metadata.uid, controller: true }]);
    expect(special.spec.nodeSelector).toEqual({ pool: 'gpu' });
    const [container] = special.spec.containers;
    expect(container.image).toBe(head.spec.containers[0].image);
    expect(container.env.slice(0, 5)).toEqual([
      { name: 'PROJECTRUN_ATTEMPT', value: '1' },
      { name: 'PROJECTRUN_OUTPUTS', value: '/dev/termination-log' },
      ...spec.env,
      { name: 'B', value: '2' },
      { name: 'RAY_ADDRESS', value: status.ray.address },
    ]);
    expect(container.command[2]).toContain(
      `'--num-cpus=2' '--num-gpus=2' '--memory=1610612736' '--resources={"group:gpu":1}'`,
    );
    expect(container.command).not.toContain('main.py');
    expect(plain.spec.containers[0].resources).toEqual(spec.resources);
  });

  test('are listed with address and state', async () => {
    const cluster = rayCluster(ns, 'listed');
    await cluster.launch(kubelet, group({ replicas: 2 }));
    const [first, second] = await cluster.workers(1, 2);
    const { status } = await kubelet.start(first);
    const message = '0/3 nodes are available: 3 Insufficient nvidia.com/gpu.';
    await kubelet.setStatus(second, {
      conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }],
    });

    const shown = await cluster.group({ desired: 2, ready: 1, reason: 'Unschedulable' });
    expect(shown.message).toMatch(new RegExp(`^${second.metadata.name}: .*nvidia.com/gpu`));
    expect(shown.pods).toEqual([
      { name: second.metadata.name, state: 'Pending' },
      { name: first.metadata.name, ip: status.podIP, state: 'Running' },
    ]);
  });

  test('are all made, and listed up to 50', async () => {
    const cluster = rayCluster(ns, 'many');
    await cluster.launch(kubelet, group({ replicas: 55 }));
    await cluster.workers(...Array.from({ length: 55 }, (_, index) => index + 1));
    expect((await cluster.group({ desired: 55 })).pods).toHaveLength(50);
  });

  test('follow replicas, within the bounds', async () => {
    const cluster = rayCluster(ns, 'bounds');
    await cluster.launch(kubelet, group({ replicas: 2, minReplicas: 1, maxReplicas: 3 }));
    await cluster.workers(1, 2);
    await cluster.edit({ replicas: 9 });
    await cluster.workers(1, 2, 3);
    const { status } = await ns.waitForRun('bounds', (run) => run.status.warnings?.length);
    expect(status.warnings).toEqual([
      'Ray: spec.ray.workerGroups[cpu].replicas is 9, and held to its maxReplicas of 3',
    ]);
    await cluster.edit({ replicas: 0 });
    await cluster.workers(1);
  });

  test('that are named go first, and a name that is gone is harmless', async () => {
    const cluster = rayCluster(ns, 'named');
    await cluster.launch(kubelet, group({ replicas: 3 }));
    const [first] = await cluster.workers(1, 2, 3);
    await kubelet.start(first);
    await cluster.edit({ replicas: 2, workersToDelete: [first.metadata.name, 'never-existed'] });
    await cluster.workers(2, 3);
    await cluster.edit({ replicas: 3 });
    await cluster.workers(2, 3, 4);
  });

  test('do not count while they terminate', async () => {
    const cluster = rayCluster(ns, 'lingering');
    await cluster.launch(kubelet, group());
    const [{ metadata }] = await cluster.workers(1);
    await ns.patch('Pod', metadata.name, { metadata: { finalizers: ['example.com/hold'] } });
    await ns.delete('Pod', metadata.name);
    await cluster.workers(1, 2);
    expect((await cluster.group({ indexes: '2' })).pods[0]).toEqual({ name: metadata.name, state: 'Terminating' });

    await ns.patch('ProjectRun', 'lingering', { spec: { cancel: true } });
    await ns.waitForPods('lingering', (pods) => pods.length === 1);
    await ns.waitForRun('lingering', 'Stopping');
    await ns.patch('Pod', metadata.name, { metadata: { finalizers: null } });
    await ns.waitForRun('lingering', 'Cancelled');
    expect(await ns.pods('lingering')).toEqual([]);
    expect(await cluster.companions()).toEqual([]);
  });

  test('that die are replaced, later each time', async () => {
    const cluster = rayCluster(ns, 'dying');
    await cluster.launch(kubelet, group());
    for (const failures of [1, 2]) {
      const [worker] = await cluster.workers(failures);
      const killedAt = Date.now();
      await kubelet.finish(await kubelet.start(worker), { exitCode: 137, reason: 'OOMKilled' });
      const { replaceTime, lastFailure } = await cluster.group({ failures });
      expect(lastFailure).toMatch(new RegExp(`^${worker.metadata.name}: .*memory`));
      expect(Date.parse(replaceTime)).toBeGreaterThanOrEqual(killedAt + 1000 * 2 ** failures);
      const [replacement] = await cluster.workers(failures + 1);
      expect(Date.parse(replacement.metadata.creationTimestamp)).toBeGreaterThanOrEqual(Date.parse(replaceTime));
    }
    expect(ns.history('dying').map((run) => groupOf(run).reason)).toContain('BackOff');
  });

  test('go with a suspended run, and come back when it resumes', async () => {
    const cluster = rayCluster(ns, 'paused');
    await cluster.launch(kubelet, group());
    await kubelet.start((await cluster.workers(1))[0]);
    await ns.patch('ProjectRun', 'paused', { spec: { suspend: true } });
    await cluster.workers();
    await ns.waitForRun('paused', 'Suspended');
    await ns.patch('ProjectRun', 'paused', { spec: { suspend: false } });
    await kubelet.start('paused', 'main');
    await cluster.workers(2);
  });

  test('go with a failed head, come back with the next, and go when the driver ends', async () => {
    const cluster = rayCluster(ns, 'retried');
    const head = await cluster.launch(kubelet, group(), { retries: 1 });
    await cluster.workers(1);
    await kubelet.finish(head, { exitCode: 1 });
    await cluster.workers();
    const second = await kubelet.start('retried', 'main');
    await cluster.workers(2);
    await kubelet.finish(second);
    await ns.waitForRun('retried', 'Succeeded');
    await cluster.workers();
    await until('the Service and the NetworkPolicy to go', async () => (await cluster.companions()).length === 0);
  });

  test('over their quota say so, hold up no other group, and start when there is room', async () => {
    const other = ns.others[0]!;
    const cluster = rayCluster(other, 'quota');
    const hard = { 'requests.nvidia.com/gpu': '0' };
    await other.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'gpus' }, spec: { hard } });
    await other.waitFor('ResourceQuota', 'gpus', (quota) => quota.status?.used);
    const gpu = { name: 'gpu', resources: { limits: { 'nvidia.com/gpu': 1 } } };
    await cluster.launch(standInKubelet(other), { workerGroups: [gpu, { name: 'cpu' }] });
    expect((await cluster.group({ reason: 'QuotaExceeded' })).message).toContain('quota "gpus" has no room');
    await cluster.workers(1);
    await other.delete('ResourceQuota', 'gpus');
    await cluster.workers(1, 1);
  });
});

test.concurrent("only the run's own pods are admitted, from before the head exists", async () => {
  const name = `9${'.long'.repeat(50)}`;
  const cluster = rayCluster(ns, name);
  const head = await cluster.launch(kubelet, group({ name: 'g'.repeat(30) }));
  const [worker] = await cluster.workers(1);
  const [policy] = await ns.list('NetworkPolicy', runLabel(name));
  const [service] = await ns.list('Service', runLabel(name));

  const podSelector = { matchLabels: { 'projectrun.dev/run-uid': (await ns.get('ProjectRun', name)).metadata.uid } };
  expect(policy.spec).toEqual({ podSelector, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector }] }] });
  for (const pod of [head, worker]) expect(pod.metadata.labels).toMatchObject(podSelector.matchLabels);
  expect(Number(policy.metadata.resourceVersion)).toBeLessThan(Number(head.metadata.resourceVersion));
  expect((await ns.list('Pod', service.spec.selector)).map((pod) => pod.metadata.name)).toEqual([head.metadata.name]);
  expect(worker.metadata.name.length).toBeLessThanOrEqual(63);
});
