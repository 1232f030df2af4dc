import { describe, expect, test } from 'vitest';
import { BUSYBOX, projectRun, standInKubelet, useNamespace } from '../harness/index.js';
import { BUILDS, configMap } from '../support/source-objects.js';
import { childOf, runViewer } from '../support/viewers.js';

// The API server is the judge: each helper's pod must be admitted wherever the run's own is.

const small = { requests: { cpu: '50m', memory: '64Mi' }, limits: { cpu: '100m', memory: '128Mi' } };
const large = { limits: { cpu: '2', memory: '2Gi' } };
const container = (item: object) => [{ type: 'Container', ...item }];

const CASES: Record<string, { limits?: object[]; hard?: object; resources?: object }> = {
  'low maximums': { limits: container({ max: small.limits }), resources: small },
  'high minimums': { limits: container({ min: large.limits }), resources: large },
  'a ratio': { limits: container({ maxLimitRequestRatio: { cpu: 2, memory: 2 } }), resources: small },
  'low defaults': { limits: container({ default: small.limits, defaultRequest: small.requests }) },
  'bounds on the pod': {
    limits: [{ type: 'Pod', min: { cpu: '50m' }, max: { ...small.limits, 'ephemeral-storage': '1Gi' } }],
    resources: { ...small, limits: { ...small.limits, 'ephemeral-storage': '1Gi' } },
  },
  'a quota with room for the run alone': {
    hard: { 'limits.cpu': '100m', 'limits.memory': '128Mi', cpu: '50m', 'requests.memory': '64Mi' },
    resources: small,
  },
  'a quota and a ratio': {
    limits: container({ maxLimitRequestRatio: { cpu: 2, memory: 2 } }),
    hard: { 'requests.cpu': '60m', 'limits.cpu': '8', 'requests.memory': '100Mi' },
    resources: small,
  },
};

const ns = useNamespace({ others: Object.keys(CASES).length });

describe.concurrent.for(Object.keys(CASES).map((name, index) => ({ name, index })))(
  'under $name',
  ({ name, index }) => {
    test('the pods that prepare, build and view are admitted', async () => {
      const [team, { limits, hard, resources }] = [ns.others[index]!, CASES[name]!];
      const [apiVersion, metadata] = ['v1', { name: 'team' }];
      if (limits) await team.create({ apiVersion, kind: 'LimitRange', metadata, spec: { limits } });
      if (hard) await team.create({ apiVersion, kind: 'ResourceQuota', metadata, spec: { hard } });
      if (hard) await team.waitFor('ResourceQuota', 'team', (quota) => quota.status?.used);
      const kubelet = standInKubelet(team);

      const source = { git: { url: 'https://git.example/model.git' } };
      await team.create(
        projectRun('run', { image: BUSYBOX, resources, source, build: { repository: 'registry.example/model' } }),
      );
      await kubelet.finish(await kubelet.start('run', 'prepare'), { message: 'a'.repeat(40) });
      const [builder] = await team.waitForList('Pod', BUILDS, (pods) => pods.length > 0);
      await kubelet.finish(await kubelet.start(builder), { message: `sha256:${'b'.repeat(64)}` });
      await kubelet.finish(await kubelet.start('run', 'main'));
      await team.waitForRun('run', 'Succeeded');

      await team.create(runViewer('viewer', { logdir: 's3://logs' }));
      expect((await childOf(team, 'viewer', 'Pod')).status.phase).toBe('Pending');
    });
  },
);

test("a user's own amounts stay, and a viewer leaves the quota to its run at first", async () => {
  const hard = { 'limits.memory': '16Gi' };
  await ns.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'team' }, spec: { hard } });
  await ns.waitFor('ResourceQuota', 'team', (quota) => quota.status?.used);
  await ns.create(configMap('code', { 'train.py': '' }));
  const podTemplate = { spec: { containers: [{ name: 'build', resources: { requests: { memory: '6Gi' } } }] } };
  const build = { repository: 'registry.example/model', podTemplate };
  await ns.create(
    projectRun('own', {
      image: BUSYBOX,
      resources: small,
      source: { configMap: { name: 'code' } },
      build,
      tensorboard: { logdir: 's3://logs' },
    }),
  );
  const [builder] = await ns.waitForList('Pod', BUILDS, (pods) => pods.length > 0);
  expect(builder.spec.containers[0].resources).toEqual({
    requests: { cpu: '100m', memory: '6Gi' },
    limits: { memory: '6Gi' },
  });
  expect(await ns.list('RunViewer')).toEqual([]);
  // The command line waits for a viewer that status names.
  expect((await ns.get('ProjectRun', 'own')).status.tensorboard.viewer).toBeTypeOf('string');

  const kubelet = standInKubelet(ns);
  await kubelet.finish(await kubelet.start(builder), { message: `sha256:${'b'.repeat(64)}` });
  await kubelet.start('own', 'main');
  await ns.waitForList('RunViewer', {}, (viewers) => viewers.length === 1);
});
