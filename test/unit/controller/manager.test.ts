import { afterEach, expect, test, vi } from 'vitest';
import { projectRuns, runViewers } from '../../../src/api/kinds.js';
import { childLabels } from '../../../src/kinds/run/children.js';
import { deployments, jobs, pods } from '../../../src/kube/resources.js';
import { allKinds } from '../../../src/operator/kinds.js';
import { offlineManager } from '../../support/manager.js';
import { aPod, aRun } from '../kinds/run/builders.js';

afterEach(() => vi.useRealTimers());

const ownedBy = (kind: string, name: string) => ({ kind, name, uid: name });

/** The manager of the operator's kinds, with a note of each name in place of its reconcile. */
async function wired() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const reconciled: string[] = [];
  const reconcile = ({ metadata }: any) => (reconciled.push(metadata.name), Promise.resolve({}));
  const manager = offlineManager((runtime) => allKinds(runtime).map((kind) => ({ ...kind, reconcile })));
  await manager.start();
  let version = 0;
  /** Gives the names that are reconciled within this time of the change. */
  const put = async (resource: any, name: string, { metadata, ...rest }: any, withinMs = 0) => {
    const stored = { ...metadata, namespace: 'ml', name, uid: name, resourceVersion: String(++version) };
    manager.caches.absorb(resource, { ...rest, metadata: stored });
    await vi.advanceTimersByTimeAsync(withinMs);
    return reconciled.splice(0);
  };
  return put;
}

async function jobOf(count: number, podSpec = {}) {
  const put = await wired();
  const labels = childLabels(aRun({}, { uid: 'run' }), 'main');
  await put(projectRuns, 'run', aRun());
  await put(jobs, 'job', { metadata: { labels, ownerReferences: [ownedBy('ProjectRun', 'run')] }, spec: {} });
  const pod = aPod({ labels, ownerReferences: [ownedBy('Job', 'job')] });
  Object.assign(pod.spec, podSpec);
  const changePod = (index: number, withinMs = 0) => put(pods, `pod-${index}`, pod, withinMs);
  for (let index = 0; index < count; index++) await changePod(index);
  await changePod(0, 1000);
  return { put, changePod };
}

test.each([40, 600])(
  'a change of one of %i pods costs the reading of a few, for the run and its viewer',
  async (count) => {
    const { put, changePod } = await jobOf(count, { volumes: [{ persistentVolumeClaim: { claimName: 'logs' } }] });
    await put(runViewers, 'viewer', { spec: { logdir: 'pvc://logs' } });
    const reconciled: string[] = [];
    for (let change = 0; change < 600; change++) reconciled.push(...(await changePod(change % count, 5)));
    expect((reconciled.length * count) / 600).toBeLessThan(10);
    expect((await changePod(0, 1000)).sort()).toEqual(['run', 'viewer']);
  },
);

test('the pods of a small Job wake their run at once', async () => {
  const { changePod } = await jobOf(16);
  expect(await changePod(0)).toEqual(['run']);
});

test("the cancel of a large Job is seen at once, and its pods' going within 100 ms", async () => {
  const { put, changePod } = await jobOf(600);
  expect(await changePod(0)).toEqual([]);
  expect(await put(projectRuns, 'run', aRun({ cancel: true }))).toEqual(['run']);
  expect(await changePod(0, 100)).toEqual(['run']);
});

test('the runs of a viewer are woken by its state, and not by each other or by its children', async () => {
  const put = await wired();
  for (const name of ['a', 'b', 'c']) await put(projectRuns, name, aRun());
  const viewer = async (owners: string, phase: string, more = {}) => {
    const metadata = { ownerReferences: owners.split(' ').map((name) => ownedBy('ProjectRun', name)), ...more };
    return (await put(runViewers, 'viewer', { metadata, spec: { logdir: 'gs://b' }, status: { phase } })).sort();
  };
  await viewer('a b', 'Pending');
  expect(await viewer('a b c', 'Pending')).toEqual(['c', 'viewer']);
  expect(await viewer('b c', 'Pending')).toEqual(['a', 'viewer']);
  expect(await viewer('a b c', 'Failed')).toEqual(['a', 'b', 'c', 'viewer']);
  const metadata = { labels: { 'projectrun.dev/role': 'viewer' }, ownerReferences: [ownedBy('RunViewer', 'viewer')] };
  expect(await put(deployments, 'deployment', { metadata })).toEqual(['viewer']);
  expect(await viewer('a b', 'Failed', { deletionTimestamp: 'now' })).toEqual(['a', 'b', 'viewer']);
});

test('a kind that would widen the watch of pods for all is refused', () => {
  const careless = (runtime: any) => allKinds(runtime).map((kind) => ({ ...kind, watches: [{ resource: pods }] }));
  expect(() => offlineManager(careless)).toThrow('two watches of pods');
});
