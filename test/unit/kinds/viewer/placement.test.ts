import { expect, test } from 'vitest';
import { placeViewer } from '../../../../src/kinds/viewer/placement.js';
import { at, podWith } from '../../../support/pod-builders.js';

const run = (nodeName, phase = 'Running', metadata = {}) => podWith({ phase, spec: { nodeName }, metadata });
const viewer = (uid, nodeName, phase = 'Running') =>
  run(nodeName, phase, { labels: { 'projectrun.dev/role': 'viewer', 'projectrun.dev/viewer-uid': uid } });

function place(users, { mode = 'ReadWriteOnce', phase = 'Bound', ...rest }: any = {}) {
  const claim = { metadata: { name: 'c' }, spec: { accessModes: [mode] }, status: { phase } };
  const { waitingFor, node } = placeViewer({ claim, users, viewerUid: 'me', forRuns: true, ...rest });
  return waitingFor ? 'held' : (node ?? 'anywhere');
}

test.each<any>([
  ['nobody has the claim', [], {}, 'anywhere'],
  ['a run has it', [run('a')], {}, 'a'],
  ['a run has it while it stops', [run('a', 'Running', { deletionTimestamp: at(1) })], {}, 'a'],
  ['a run had it', [run('a', 'Succeeded')], {}, 'anywhere'],
  ['a run waits for it on another node', [viewer('me', 'a'), run('b', 'Pending')], {}, 'b'],
  ['one run has it and another waits', [run('b', 'Pending'), run('a'), viewer('me', 'b', 'Pending')], {}, 'a'],
  ['another viewer has it', [viewer('other', 'a'), viewer('me', 'b', 'Pending')], {}, 'a'],
  ['a run comes to where the viewer is', [viewer('me', 'a'), run('a')], {}, 'anywhere'],
  ['the run ends under a pinned viewer', [viewer('me', 'a'), run('a', 'Succeeded')], { pinnedTo: 'a' }, 'a'],
  ['the node of a pinned viewer is gone', [viewer('me', undefined, 'Pending')], { pinnedTo: 'a' }, 'anywhere'],
  ['many nodes can have it', [run('a')], { mode: 'ReadWriteMany' }, 'anywhere'],
  [
    'one pod can have it, and a run wants it',
    [viewer('me', 'a'), run(undefined, 'Pending')],
    { mode: 'ReadWriteOncePod' },
    'held',
  ],
  ['one pod can have it, and the run is over', [run('a', 'Failed')], { mode: 'ReadWriteOncePod' }, 'anywhere'],
  ["a run's claim is unbound", [], { phase: 'Pending' }, 'held'],
  ["a lone viewer's claim is unbound", [], { phase: 'Pending', forRuns: false }, 'anywhere'],
])('%s', (_, users, options, expected) => {
  expect(place(users, options)).toBe(expected);
});
