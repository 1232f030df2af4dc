import { describe, expect, test } from 'vitest';
import { standInKubelet, useNamespace } from '../harness/index.js';
import { rayCluster, rayRun } from '../support/ray.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);
const group = (fields: object = {}) => ({ workerGroups: [{ name: 'cpu', ...fields }] });

describe.concurrent('the API server refuses', () => {
  test.each([
    [group({ minReplicas: 3, maxReplicas: 2 }), 'minReplicas must not be above maxReplicas'],
    [group({ replicas: 501 }), 'less than or equal to 500'],
    [{ autoscale: true, ...group() }, 'autoscale needs workerGroups, each with maxReplicas'],
    [{ workerGroups: [{ name: 'a' }, { name: 'a' }] }, 'Duplicate value'],
  ])('%j', async (ray, message) => {
    await expect(ns.create(rayRun('refused', ray))).rejects.toThrow(message);
  });

  test('any edit of a group but its sizes', async () => {
    const cluster = rayCluster(ns, 'frozen');
    await ns.create(rayRun('frozen', group({ resources: { limits: { cpu: 1 } } }), { suspend: true }));
    await cluster.edit({ replicas: 2, minReplicas: 1, maxReplicas: 3, workersToDelete: ['x'] });
    for (const change of [{ name: 'other' }, { resources: { limits: { cpu: 2 } } }, { podTemplate: {} }]) {
      await expect(cluster.edit(change)).rejects.toThrow('create a run under a new name');
    }
  });
});

describe.concurrent('a run fails as InvalidSpec, with no Job, for', () => {
  const main = (fields: object) => ({ podTemplate: { spec: { containers: [{ name: 'main', ...fields }] } } });
  const queued = { labels: { 'kueue.x-k8s.io/queue-name': 'q' } };
  test.each([
    ['typo', group({ replicas: 0, podTemplate: { spec: { nodeSelecter: {} } } }), /\[cpu\] .*"spec.nodeSelecter"/],
    ['no-spec', group({ podTemplate: { nodeSelector: {} } }), /podTemplate has the unknown field "nodeSelector"/],
    ['mount', group(main({ volumeMounts: [{ name: 'lost', mountPath: '/x' }] })), /\[cpu\] .*Not found: "lost"/],
    [
      'quantity',
      group({ resources: { limits: { memory: '2 GB' } } }),
      /workerGroups.*memory: "2 GB" is not a quantity/,
    ],
    ['command', group(main({ command: ['sleep'] })), /a command or args: use startArgs/],
    ['flag', { head: { startArgs: ['--num-cpus=0'] } }, /head.startArgs has --num-cpus: use logicalResources/],
    ['suspended', group({ podTemplate: { spec: { typo: 1 } } }), /"spec.typo"/, { suspend: true }],
    ['entry-point', {}, /needs command or project/, { command: undefined }],
    ['kueue', {}, /Kueue would not count the workers/, {}, queued],
  ] as [string, object, RegExp, object?, object?][])('%s', async (name, ray, message, spec?, metadata?) => {
    await ns.create(rayRun(name, ray, spec, metadata));
    const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec' });
    expect(status.message).toMatch(message);
    expect(await ns.jobs(name)).toEqual([]);
  });
});

test.concurrent(
  'projectrun scale resizes a group, removes a named worker once, and loses no concurrent edit',
  async () => {
    const cluster = rayCluster(ns, 'scaled');
    await cluster.launch(kubelet, group({ maxReplicas: 3 }));
    expect(await ns.cli(['scale', 'scaled', '--replicas', '3'])).toMatchObject({
      exitCode: 0,
      stdout: 'scaled: group "cpu" scaled to 3',
    });
    const [first, second] = await cluster.workers(1, 2, 3);

    const remove = ({ metadata }: any) => ns.cli(['scale', 'scaled', '--remove', metadata.name]);
    expect((await Promise.all([first, second, first].map(remove))).map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
    await cluster.workers(3);
    expect((await ns.get('ProjectRun', 'scaled')).spec.ray.workerGroups[0].replicas).toBe(1);

    const refused = await ns.cli(['scale', 'scaled', '--replicas', '4']);
    expect(refused).toMatchObject({ exitCode: 2, stderr: 'projectrun: group "cpu" takes 0 to 3 workers: add --max 4' });
  },
);
