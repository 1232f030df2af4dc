import { describe, expect, test } from 'vitest';
import { Api, credentials, runLabel, serviceAccountToken, standInKubelet, useNamespace } from '../harness/index.js';
import { rayCluster } from '../support/ray.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);

/** A run under autoscale, and the means to write requests as its head would. */
async function autoscaled(name: string, fields: object, spec?: object) {
  const cluster = rayCluster(ns, name);
  const head = await cluster.launch(kubelet, { autoscale: true, workerGroups: [{ name: 'cpu', ...fields }] }, spec);
  const token = await serviceAccountToken(ns, head.spec.serviceAccountName);
  const asHead = new Api(ns.name, { ...credentials(), token });
  const exchange = (await ns.list('ConfigMap', runLabel(name))).find(({ data }) => data.state).metadata.name;
  const write = (request: string) => asHead.patch('ConfigMap', exchange, { data: { request } });
  let sequence = 0;
  /** Returns the group as it is published with the acknowledgement. */
  const ask = async (cpu: number, workersToDelete: string[] = []) => {
    await write(JSON.stringify({ sequence: ++sequence, replicas: { cpu }, workersToDelete }));
    const { data } = await ns.waitFor(
      'ConfigMap',
      exchange,
      ({ data }) => JSON.parse(data.state).acknowledged === sequence,
    );
    return JSON.parse(data.state).groups.cpu;
  };
  return { cluster, head, asHead, exchange, write, ask };
}

describe.concurrent('under autoscale', () => {
  test('requests are held to the bounds, and the spec is never written', async () => {
    const { cluster, ask } = await autoscaled('held', { minReplicas: 1, maxReplicas: 3 });
    await cluster.workers(1);
    const { workers } = await ask(1000);
    expect(Object.keys(workers)).toEqual((await cluster.workers(1, 2, 3)).map(({ metadata }) => metadata.name));
    await ask(0, Object.keys(workers));
    await cluster.workers(4);
    expect((await ns.get('ProjectRun', 'held')).metadata.generation).toBe(1);
  });

  test('the operator picks a victim only above the maximum', async () => {
    const { cluster, ask } = await autoscaled('victims', { replicas: 3, maxReplicas: 4 });
    const [first] = await cluster.workers(1, 2, 3);
    await cluster.edit({ replicas: 0 });
    expect(Object.keys((await ask(0)).workers)).toHaveLength(3);
    await ask(0, [first.metadata.name]);
    await cluster.workers(2, 3);
    await cluster.edit({ maxReplicas: 1 });
    await cluster.workers(2);
  });

  test('a dead worker is replaced, and a new head begins at the starting size', async () => {
    const { cluster, ask } = await autoscaled('again', { replicas: 1, maxReplicas: 4 });
    await ask(2);
    const [first] = await cluster.workers(1, 2);
    await kubelet.finish(first, { exitCode: 1 });
    await cluster.workers(2, 3);
    await ns.patch('ProjectRun', 'again', { spec: { suspend: true } });
    await cluster.workers();
    await ns.patch('ProjectRun', 'again', { spec: { suspend: false } });
    await kubelet.start('again', 'main');
    await cluster.group({ indexes: '4' });
  });

  test('the head reaches one ConfigMap and nothing else, and all of it goes with the run', async () => {
    const { cluster, head, asHead, exchange } = await autoscaled('confined', { maxReplicas: 1 });
    expect(await asHead.get('ConfigMap', exchange)).toBeDefined();
    const code = exchange.replace(/scale$/, 'autoscaler');
    const attempts = [
      () => asHead.get('ProjectRun', 'confined'),
      () => asHead.get('Pod', head.metadata.name),
      () => asHead.list('ConfigMap'),
      () => asHead.patch('ConfigMap', code, { data: {} }),
      () => asHead.delete('ConfigMap', exchange),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ status: 403 });

    await cluster.edit({ minReplicas: 1 });
    expect((await cluster.workers(1))[0].spec.serviceAccountName).toBe('default');
    await ns.patch('ProjectRun', 'confined', { spec: { cancel: true } });
    await ns.waitForRun('confined', 'Cancelled');
    expect(await cluster.companions()).toEqual([]);
  });

  test("the template's service account is kept, and given the Role", async () => {
    await ns.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'trainer' } });
    const jobTemplate = { spec: { template: { spec: { serviceAccountName: 'trainer' } } } };
    const { cluster, head, ask } = await autoscaled('account', { maxReplicas: 1 }, { jobTemplate });
    expect(head.spec.serviceAccountName).toBe('trainer');
    await ask(1);
    await cluster.workers(1);
  });

  test('a malformed request is a warning, and the next one counts', async () => {
    const { cluster, write, ask } = await autoscaled('malformed', { maxReplicas: 1 });
    await write('{"sequence": "one"');
    await ns.waitForRun('malformed', ({ status }) =>
      status.warnings?.some((warning: string) => warning.includes('malformed, and ignored')),
    );
    await ask(1);
    await cluster.workers(1);
  });
});
