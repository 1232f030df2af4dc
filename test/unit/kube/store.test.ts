import { expect, test } from 'vitest';
import { Store } from '../../../src/kube/store.js';

const object = (name: string, version: number, owner = 'owner', uid = name): any => ({
  metadata: { name, uid, namespace: 'n', resourceVersion: String(version), ownerReferences: [{ uid: owner }] },
});
const contents = (store: Store<any>) =>
  Array.from(store.values(), ({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`);

function filled(objects: any[], version: number, options = {}) {
  const store = new Store<any>(options);
  store.relist()(objects, String(version));
  return store;
}

test('our own write is seen at once, and an older event does not undo it', () => {
  const store = filled([object('a', 8)], 8);
  store.absorb(object('a', 10));
  store.put(object('a', 9));
  expect(contents(store)).toEqual(['a@10']);
});

test('a second list keeps no second copy of what is unchanged', () => {
  const store = filled([object('a', 1), object('b', 2)], 2);
  const [a, b] = store.values();
  expect(store.trim(object('a', 1))).toBe(a);
  expect(store.trim(object('b', 3))).not.toBe(b);
});

test('a late reply does not bring back what the watch saw deleted', () => {
  const store = filled([object('a', 1)], 1);
  store.remove(object('a', 3));
  store.advance('3');
  store.absorb(object('a', 2));
  expect(contents(store)).toEqual([]);
});

test('a new list drops what went unseen, but not what we wrote meanwhile', () => {
  const changes: string[] = [];
  const onChange = ({ metadata }: any, gone: boolean) => changes.push(`${gone ? '-' : '+'}${metadata.uid}`);
  const store = filled([object('gone', 1), object('same', 2), object('remade', 3)], 3, { onChange });
  const finish = store.relist();
  store.absorb(object('written', 9));
  changes.length = 0;
  finish([object('same', 2), object('remade', 7, 'owner', 'new')], '8');
  expect(contents(store).sort()).toEqual(['remade@7', 'same@2', 'written@9']);
  expect(changes).toEqual(['-gone', '-remade', '+new']);
});

test('a list from a restored server replaces newer objects', () => {
  const store = filled([object('a', 900)], 900);
  store.relist()([object('a', 5)], '6');
  expect(contents(store)).toEqual(['a@5']);
});

test('the index follows a change of owner', () => {
  const store = filled([object('a', 1, 'x'), object('b', 2, 'x')], 2);
  store.put(object('a', 3, 'y'));
  expect(['x', 'y'].map((uid) => store.ownedBy(uid).map(({ metadata }) => metadata.name))).toEqual([['b'], ['a']]);
});

test('an object that was made again is told as gone, also when a reply brings the news', () => {
  const gone: string[] = [];
  const store = filled([object('a', 1)], 1, {
    onChange: ({ metadata }: any, isGone: boolean) => isGone && gone.push(metadata.uid),
  });
  store.absorb(object('a', 5, 'owner', 'new'));
  expect([gone, contents(store)]).toEqual([['a'], ['a@5']]);
});
