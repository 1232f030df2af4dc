import { describe, expect, test } from 'vitest';
import { condition, shellRun, STAND_IN_NODE, standInKubelet, useNamespace } from '../harness/index.js';
import { claim, provideVolume, withVolume } from '../support/claims.js';
import { childOf, runViewer, viewerLabel } from '../support/viewers.js';

const ns = useNamespace({ operator: { args: ['--tensorboard-image', 'example/tensorboard:1'] } });

const reaches = (name, phase, reason = phase) =>
  ns.waitFor(
    'RunViewer',
    name,
    ({ metadata, status }) =>
      status.observedGeneration === metadata.generation && status.phase === phase && status.reason === reason,
  );
const replicas = (name, count) => childOf(ns, name, 'Deployment', ({ spec }) => spec.replicas === count);

describe.concurrent('a RunViewer', () => {
  test('gets a Deployment, a Service and a NetworkPolicy, which come back when deleted and go with it', async () => {
    const name = `9.${'long'.repeat(62)}`;
    const secret = {
      volumes: [{ name: 'key', secret: { secretName: 'gcs' } }],
      containers: [{ name: 'tensorboard', volumeMounts: [{ name: 'key', mountPath: '/key' }] }],
    };
    const given = {
      env: [{ name: 'GOOGLE_APPLICATION_CREDENTIALS', value: '/key/json' }],
      envFrom: [{ secretRef: { name: 's3' } }],
    };
    const { metadata } = await ns.create(
      runViewer(name, { logdir: 'gs://b/$(HOME)', ...given, podTemplate: { spec: secret } }),
    );
    const labels = { 'projectrun.dev/viewer-uid': metadata.uid };
    const only = async (kind, check: (child: any) => unknown = () => true) =>
      (await ns.waitForList(kind, labels, ([child]) => child && check(child)))[0];

    const pod = await only('Pod');
    expect(pod.spec.containers).toMatchObject([{ ...given, ...secret.containers[0], image: 'example/tensorboard:1' }]);
    expect(pod.spec.containers[0].args).toContain('--logdir=gs://b/$$(HOME)');
    const service = await only('Service');
    expect(service.spec).toMatchObject({ type: 'ClusterIP', ports: [{ port: 6006 }], selector: labels });
    const policy = await only('NetworkPolicy');
    expect(policy.spec).toEqual({
      podSelector: { matchLabels: labels },
      policyTypes: ['Ingress'],
      ingress: [{ from: [{ podSelector: {} }] }],
    });

    expect(condition(await reaches(name, 'Pending', 'Starting'), 'Reconciling').status).toBe('True');
    await standInKubelet(ns).start(pod);
    const serviceName = service.metadata.name;
    expect((await reaches(name, 'Ready')).status).toMatchObject({
      serviceName,
      url: `http://${serviceName}.${ns.name}.svc:6006`,
    });

    await ns.delete('NetworkPolicy', policy.metadata.name);
    await only('NetworkPolicy', (child) => child.metadata.uid !== policy.metadata.uid);
    await ns.delete('RunViewer', name);
    for (const kind of ['Deployment', 'Service', 'NetworkPolicy']) await ns.waitForGone(kind, serviceName);
  });

  test('scales to zero when it expires, and the command line wakes it', async () => {
    await ns.create(runViewer('brief', { logdir: 's3://brief', expiresAfter: '10s' }));
    expect(condition(await reaches('brief', 'Expired'), 'Reconciling')).toBeUndefined();
    await replicas('brief', 0);
    const command = ns.cli(['tensorboard', '--logdir', 's3://brief', '--port', '0']);
    await replicas('brief', 1);
    // No kubelet starts its pod, so it expires a second time.
    expect(await command).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/viewer brief: Starting[^]*Expired/),
    });
  });

  test.for<any>([
    { name: 'claim', spec: { logdir: 'pvc:///logs' }, words: 'does not name a claim' },
    { name: 'path', spec: { logdir: '/logs' }, words: 'lies on no volume' },
    { name: 'shape', spec: { podTemplate: { spec: { containers: 'x' } } }, words: 'podTemplate.spec.containers' },
    { name: 'quantity', spec: { resources: { limits: { memory: '2GB' } } }, words: 'spec.resources.limits.memory' },
    { name: 'typo', spec: { podTemplate: { spec: { nodeSelectr: {} } } }, words: 'nodeSelectr' },
  ])('fails on a bad $name, at creation and at an edit, until that is put right', async ({ name, spec, words }) => {
    await ns.create(runViewer(name, { logdir: 's3://logs', ...spec }));
    const fails = async () => {
      const viewer = await reaches(name, 'Failed', 'InvalidSpec');
      expect(viewer.status.message).toContain(words);
      expect(condition(viewer, 'Stalled').status).toBe('True');
    };
    await fails();
    await ns.patch('RunViewer', name, { spec: { logdir: 's3://logs', podTemplate: null, resources: null } });
    await reaches(name, 'Pending', 'Starting');
    await ns.patch('RunViewer', name, { spec });
    await fails();
  });

  test('says why its pod is refused', async () => {
    await ns.create(
      runViewer('refused', { logdir: 's3://logs', podTemplate: { spec: { serviceAccountName: 'absent' } } }),
    );
    expect((await reaches('refused', 'Pending', 'ConfigError')).status.message).toContain(
      'serviceaccount "absent" not found',
    );
  });

  test("leaves a ReadWriteOnce claim to the run, then follows it onto the run's node", async () => {
    const toleration = { key: 'nvidia.com/gpu', operator: 'Exists' };
    const spec = withVolume({ persistentVolumeClaim: { claimName: 'once' } });
    Object.assign(spec.jobTemplate.spec.template.spec, { tolerations: [toleration] });
    await ns.create(claim('once'));
    await ns.create(shellRun('holder', 'true', { ...spec, tensorboard: { logdir: '/data/logs' } }));
    const name = (await ns.waitForRun('holder', ({ status }) => status.tensorboard?.url)).status.tensorboard.viewer;
    await reaches(name, 'Pending', 'WaitingForClaim');
    expect(await ns.list('Pod', viewerLabel(name))).toEqual([]);

    await provideVolume(ns, 'once');
    await replicas(name, 1);
    await standInKubelet(ns).start('holder');
    const pod = await childOf(ns, name, 'Pod', ({ spec }) => spec.affinity);
    expect(pod.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toEqual([
      { matchFields: [{ key: 'metadata.name', operator: 'In', values: [STAND_IN_NODE] }] },
    ]);
    expect(pod.spec.tolerations).toContainEqual(toleration);
  });
});

test('a restart of the operator writes nothing to a viewer at rest', async () => {
  await ns.create(runViewer('rest', { logdir: 's3://rest', expiresAfter: '1d', resources: { limits: { cpu: 0.5 } } }));
  await standInKubelet(ns).start(await childOf(ns, 'rest', 'Pod'));
  const { metadata, status } = await reaches('rest', 'Ready');
  await ns.restartOperator();
  await ns.create(runViewer('later', { logdir: 's3://later' }));
  await reaches('later', 'Pending', 'Starting');
  expect((await ns.get('RunViewer', 'rest')).metadata.resourceVersion).toBe(metadata.resourceVersion);
  expect((await ns.get('Deployment', status.serviceName)).metadata.generation).toBe(1);
});
