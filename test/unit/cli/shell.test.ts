import { expect, test } from 'vitest';
import { GROUP_LABEL } from '../../../src/api/distributed.js';
import { ATTEMPT_LABEL } from '../../../src/api/labels.js';
import { chooseTarget, type PodChoice } from '../../../src/cli/shell/target.js';
import { INDEX_ANNOTATION } from '../../../src/workload/diagnosis/success.js';

const run = (status: object, spec = {}): any => ({ metadata: { name: 'wine' }, spec, status });
const running = run({ phase: 'Running' });
const ray = run({ phase: 'Running' }, { ray: { workerGroups: [{ name: 'cpu' }, { name: 'gpu' }] } });

const pod = (name: string, metadata = {}, state: object = { running: {} }, phase = 'Running'): any => ({
  metadata: { name, ...metadata },
  spec: { containers: [{ name: 'main' }] },
  status: { phase, containerStatuses: [{ name: 'main', state }] },
});
const rank = (index: number) => ({ annotations: { [INDEX_ANNOTATION]: String(index) } });
const cpu = { labels: { [GROUP_LABEL]: 'cpu' } };
const waiting = { waiting: {} };

test.for<[string, any, any[], PodChoice]>([
  [
    'the current attempt',
    run({ phase: 'Running', recovery: { attempt: 2 } }),
    [pod('old'), pod('this', { labels: { [ATTEMPT_LABEL]: '2' } })],
    {},
  ],
  [
    'a pod that replaces others',
    running,
    [pod('a', { deletionTimestamp: 'now' }), pod('b', {}, {}, 'Failed'), pod('this')],
    {},
  ],
  [
    'a rank, while another waits',
    run({ phase: 'Pending' }),
    [pod('a', rank(0), waiting), pod('this', rank(1))],
    { rank: 1 },
  ],
  ['a running worker of a group', ray, [pod('a', cpu, waiting), pod('this', cpu)], { worker: 'cpu' }],
  ['a worker by name', ray, [pod('a', cpu), pod('this', cpu)], { worker: 'this' }],
])('shell enters %s', ([, found, pods, choice]) => {
  expect(chooseTarget(found, pods, choice).pod.metadata.name).toBe('this');
});

test.for<[string, any, any[], PodChoice]>([
  ['wine has ended (Failed), so it has no running pod: see `projectrun logs wine`', run({ phase: 'Failed' }), [], {}],
  [
    'wine has no running pod: the run is suspended; `projectrun resume wine` starts it again',
    run({ phase: 'Suspended' }, { suspend: true }),
    [],
    {},
  ],
  [
    'wine has no running pod: the run is Pending (Queued): behind 3 others',
    run({ phase: 'Pending', reason: 'Queued', message: 'behind 3 others' }),
    [],
    {},
  ],
  ['container "main" of pod a is not running: the run is Pending', run({}), [pod('a', {}, waiting)], {}],
  ['the run has no pod of rank 2: its highest is 1', running, [pod('a', rank(0)), pod('b', rank(1))], { rank: 2 }],
  [
    'wine has no running pod of rank 1: see `projectrun describe wine`',
    running,
    [pod('a', rank(0)), pod('b', rank(1), {}, 'Succeeded')],
    { rank: 1 },
  ],
  ['the run has no Ray workers: leave out --worker', running, [], { worker: 'cpu' }],
  ['the run has no worker "tpu": name a worker\'s pod, or a group (cpu, gpu)', ray, [], { worker: 'tpu' }],
  ['wine has no running worker: see `projectrun describe wine`', ray, [pod('a', cpu)], { worker: 'gpu' }],
])('shell says: %s', ([message, found, pods, choice]) => {
  expect(() => chooseTarget(found, pods, choice)).toThrow(message);
});
