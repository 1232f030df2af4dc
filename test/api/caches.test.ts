import { expect, onTestFinished, test, vi } from 'vitest';
import { KubeClient } from '../../src/kube/client.js';
import { Connection } from '../../src/kube/connection.js';
import { reflect } from '../../src/kube/reflector.js';
import { configMaps } from '../../src/kube/resources.js';
import { Store } from '../../src/kube/store.js';
import { calls } from '../faults/call.js';
import { FaultProxy } from '../faults/proxy.js';
import { operatorKubeconfig, until, useNamespace } from '../harness/index.js';

const ns = useNamespace({ operator: false });
const create = (name: string, labels = {}) =>
  ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels } });

async function throughProxy() {
  const proxy = await FaultProxy.start();
  onTestFinished(() => proxy.close());
  const client = new KubeClient(new Connection({ kubeconfig: await operatorKubeconfig({ server: proxy.url }) }));
  return { proxy, client };
}

function follow(client: KubeClient, query: Record<string, string | number>) {
  const store = new Store<any>();
  void reflect({ client, resource: configMaps, namespace: ns.name, query, signal: ns.signal }, store);
  return store;
}

test('a list is read in pages, and holds only what is selected', async () => {
  await Promise.all([...['a', 'b', 'c', 'd', 'e'].map((name) => create(name, { paged: 'yes' })), create('stranger')]);
  const { proxy, client } = await throughProxy();
  const store = follow(client, { labelSelector: 'paged', limit: 2 });
  await store.synced;
  expect(Array.from(store.values(), ({ metadata }) => metadata.name).sort()).toEqual(['a', 'b', 'c', 'd', 'e']);
  expect(proxy.calls.filter(calls('list', 'configmaps')).length).toBeGreaterThanOrEqual(3);
});

test('a page holds at most 16 MiB, even when large objects follow small ones', async () => {
  const numbered = (prefix: string, count: number) =>
    Array.from({ length: count }, (_, index) => prefix + String(index));
  const [small, large] = [numbered('a', 40), numbered('b', 20)];
  const labels = { heavy: 'yes' };
  await Promise.all(small.map((name) => create(name, labels)));
  const data = { file: 'x'.repeat(1_000_000) };
  for (const name of large) await ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels }, data });

  const connection = new Connection({ kubeconfig: await operatorKubeconfig() });
  const exchange = vi.spyOn(connection, 'send');
  const listed = await new KubeClient(connection).list(configMaps, ns.name, { query: { labelSelector: 'heavy' } });
  expect(listed.map(({ metadata }) => metadata.name)).toEqual([...small, ...large].sort());
  const bytes = exchange.mock.settledResults.flatMap(({ type, value }) =>
    type === 'fulfilled' ? value.text.length : [],
  );
  expect(Math.max(...bytes)).toBeLessThanOrEqual(16 * 2 ** 20);
  expect(exchange.mock.calls.length).toBeLessThan(20);
});

test('a watch that sees nothing still moves on, by bookmarks', async () => {
  const { proxy, client } = await throughProxy();
  // The server sends a bookmark shortly before it ends a watch.
  proxy.always(calls('watch', 'configmaps'), async ({ forward, relay }) =>
    relay(await forward({ timeoutSeconds: '4' })),
  );
  const store = follow(client, { labelSelector: 'nothing-has-this' });
  await store.synced;
  const { metadata } = await create('unseen');
  await until('a bookmark', () => Number(store.version) >= Number(metadata.resourceVersion));
  expect(proxy.calls.filter(calls('list', 'configmaps'))).toHaveLength(1);
});
