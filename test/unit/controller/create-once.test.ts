import { setImmediate as reconciled } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { RECORD_FINALIZER } from '../../../src/api/labels.js';
import { abandonedChildren, findChild, releaseChild } from '../../../src/controller/create-once.js';
import { emptyCache } from '../../../src/kube/cache.js';
import { offlineManager } from '../../support/manager.js';

const resource = (kind: string) => ({ apiVersion: 'example.com/v1', kind, plural: `${kind.toLowerCase()}s` });
const [sweeps, schedules, trials] = [resource('Sweep'), resource('Schedule'), resource('Trial')];

const object = (name: string, metadata = {}): any => ({
  metadata: { namespace: 'ml', name, uid: name, resourceVersion: '1', ...metadata },
});
const childOf = (kind: string, owner: string, name = 'child') =>
  object(name, {
    finalizers: [RECORD_FINALIZER],
    ownerReferences: [{ kind, name: owner, uid: owner, controller: true }],
  });

test.for([
  ['absent', undefined, {}],
  ['absent', childOf('Sweep', 'other'), {}],
  ['unrecorded', childOf('Sweep', 'owner'), {}],
  ['present', childOf('Sweep', 'owner'), { uid: 'child' }],
  ['lost', undefined, { uid: 'child' }],
])('a child is %s', ([state, found, record]) => {
  const cache = { ...emptyCache, get: () => found };
  const child = findChild(trials, object('owner'), { name: 'child', isWanted: true, ...record }, cache);
  expect(child.state).toBe(state);
  expect(releaseChild(trials, child).map(({ verb }) => verb)).toEqual(state === 'present' ? ['patch'] : []);
});

test.for([
  ['absent', { isWanted: false }],
  ['lost', { isWanted: true, uid: 'first' }],
] as const)('a late one is deleted, and the child stays %s', ([state, record]) => {
  const cache = { ...emptyCache, get: () => childOf('Sweep', 'owner') };
  const child = findChild(trials, object('owner'), { name: 'child', ...record }, cache);
  expect(child.state).toBe(state);
  expect(releaseChild(trials, child).map(({ verb }) => verb)).toEqual(['delete', 'patch']);
});

test('of the children of two kinds, which are a kind themselves, only those whose owner is gone are released', async () => {
  const writes: string[] = [];
  const note =
    (what: string) =>
    (_: unknown, { name }: any) => (writes.push(`${what} ${name}`), Promise.resolve(object(name)));
  const kindOf = (own: any, cleanups: any[] = []) => ({
    resource: own,
    definitions: [],
    owns: [],
    cleanups,
    reconcile: () => Promise.resolve({}),
  });
  const owners = [sweeps, schedules].map((owner) => kindOf(owner, [abandonedChildren(trials, owner)]));
  const client = { find: () => Promise.resolve(undefined), delete: note('delete'), patch: note('release') };
  const manager = offlineManager(() => [...owners, kindOf(trials)], client);
  manager.caches.absorb(sweeps, object('search'));
  manager.caches.absorb(schedules, object('nightly'));
  for (const child of [
    childOf('Sweep', 'search', 'a'),
    childOf('Schedule', 'nightly', 'b'),
    childOf('Sweep', 'gone', 'c'),
  ])
    manager.caches.absorb(trials, child);

  await manager.start();
  await reconciled();
  await manager.stop();
  expect([...new Set(writes)]).toEqual(['delete c', 'release c']);
});
