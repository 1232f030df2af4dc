import { describe, expect, test } from 'vitest';
import { REGISTRY } from '../harness/addresses.js';
import { admin, BUSYBOX, docker, type Namespace, shellRun, useNamespace } from '../harness/index.js';
import { claim, provideVolume, withPod, withVolume } from '../support/claims.js';

const ns = useNamespace({ others: 2 });

/** Waits until the run gives this reason, in these words. */
async function waitsFor(name, reason, words, where: Namespace = ns) {
  const run = await where.waitForRun(name, ({ status }) => status.reason === reason && status.message.includes(words));
  expect(run.status.phase).toBe('Pending');
}

const object = (kind, name, rest = {}) => ({ apiVersion: 'v1', kind, metadata: { name }, ...rest });

describe.concurrent('a run says why it waits, and goes on when the cause clears', () => {
  test('an image that is not in the registry', async () => {
    const image = `${REGISTRY}/${ns.name}/late:1`;
    await ns.create(shellRun('image', 'true', { image }));
    await waitsFor('image', 'ImagePullFailed', `cannot pull image "${image}": not found`);
    await ns.waitForPods(
      'image',
      ([pod]) => pod.status.containerStatuses[0].state.waiting.reason === 'ImagePullBackOff',
    );

    await docker(['pull', BUSYBOX]);
    await docker(['tag', BUSYBOX, image]);
    await docker(['push', image]);
    await ns.waitForRun('image', 'Succeeded');
    const told = ns.history('image').filter(({ status }) => status.reason === 'ImagePullFailed');
    expect(told).toHaveLength(1);
  });

  test('a missing Secret, then a missing key', async () => {
    const env = [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'hub', key: 'token' } } }];
    await ns.create(shellRun('secret', 'true', { env }));
    await waitsFor('secret', 'ConfigError', 'container "main" cannot be created: secret "hub" not found');
    await ns.create(object('Secret', 'hub', { stringData: { other: 'x' } }));
    await waitsFor('secret', 'ConfigError', `couldn't find key token in Secret ${ns.name}/hub`);
    await ns.patch('Secret', 'hub', { stringData: { token: 'x' } });
    await ns.waitForRun('secret', 'Succeeded');
  });

  test('a missing claim, then an unbound one', async () => {
    await ns.create(shellRun('claim', 'true', withVolume({ persistentVolumeClaim: { claimName: 'data' } })));
    await waitsFor('claim', 'VolumeError', 'persistentvolumeclaim "data" not found');
    await ns.create(claim('data'));
    await waitsFor('claim', 'VolumeError', 'claim "data" is not bound to a volume');
    await provideVolume(ns, 'data');
    await ns.waitForRun('claim', 'Succeeded');
  });

  test('a volume that cannot be mounted', async () => {
    await ns.create(shellRun('mount', 'true', withVolume({ configMap: { name: 'settings' } })));
    await waitsFor('mount', 'VolumeError', 'volume "data" cannot be mounted: configmap "settings" not found');
    await ns.create(object('ConfigMap', 'settings'));
    await ns.waitForRun('mount', 'Succeeded');
  });

  test('a resource that no node has', async () => {
    await ns.create(shellRun('gpu', 'true', { resources: { limits: { 'nvidia.com/gpu': 8 } } }));
    await waitsFor('gpu', 'Unschedulable', 'no node can take the pod: Insufficient nvidia.com/gpu ("main" asks for 8)');
  });

  test('a label that no node has', async () => {
    const label = `test.projectrun.dev/${ns.name}`;
    await ns.create(shellRun('label', 'true', withPod({ nodeSelector: { [label]: 'yes' } })));
    await waitsFor('label', 'Unschedulable', "didn't match Pod's node affinity/selector");
    const labelNodes = (value) => ns.kubectl(['label', 'nodes', '--selector=kubernetes.io/os=linux', label + value]);
    await labelNodes('=yes');
    await ns.waitForRun('label', 'Succeeded');
    await labelNodes('-');
  });

  test('a scheduling gate', async () => {
    await ns.create(shellRun('gate', 'true', withPod({ schedulingGates: [{ name: 'example.com/budget' }] })));
    await waitsFor('gate', 'Queued', 'scheduling gates hold the pod: example.com/budget');
    const [pod] = await ns.pods('gate');
    await ns.patch('Pod', pod.metadata.name, { spec: { schedulingGates: null } });
    await ns.waitForRun('gate', 'Succeeded');
  });

  test('a missing service account', async () => {
    await ns.create(shellRun('account', 'true', withPod({ serviceAccountName: 'trainer' })));
    await waitsFor('account', 'ConfigError', 'the pod cannot be created: serviceaccount "trainer" not found');
    await ns.create(object('ServiceAccount', 'trainer'));
    await ns.waitForRun('account', 'Succeeded');
  });

  test('a quota', async () => {
    const limited = ns.others[0]!;
    await limited.create(object('ResourceQuota', 'team', { spec: { hard: { pods: 0 } } }));
    await limited.waitFor('ResourceQuota', 'team', (quota) => quota.status?.used);
    await limited.create(shellRun('quota', 'true'));
    await waitsFor('quota', 'QuotaExceeded', 'quota "team" has no room for pods=1; its limit is pods=0', limited);
    await limited.delete('ResourceQuota', 'team');
    await limited.waitForRun('quota', 'Succeeded');
  });

  test('Pod Security', async () => {
    const guarded = ns.others[1]!;
    const enforce = (level) =>
      admin().patch('Namespace', guarded.name, {
        metadata: { labels: { 'pod-security.kubernetes.io/enforce': level } },
      });
    await enforce('restricted');
    await guarded.create(shellRun('root', 'true'));
    await waitsFor('root', 'AdmissionDenied', 'violates PodSecurity "restricted:latest"', guarded);
    await enforce('baseline');
    await guarded.waitForRun('root', 'Succeeded');
  });
});

test.concurrent.for([
  ['capitals', 'Team/Train:1', 'image "Team/Train:1" of container "main" is not valid: invalid reference format'],
  ['space', 'busybox ', 'whitespace'],
])('an image name that can never be valid fails at once: %s', async ([name, image, words]) => {
  await ns.create(shellRun(name!, 'true', { image }));
  const { status } = await ns.waitForRun(name!, 'Failed');
  expect(status).toMatchObject({ reason: 'InvalidSpec', message: expect.stringContaining(words!) });
  expect(await ns.pods(name!)).toEqual([]);
});
