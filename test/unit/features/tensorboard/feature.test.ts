import { expect, test } from 'vitest';
import { offlineRuntime } from '../../../../src/controller/kind.js';
import { allFeatures } from '../../../../src/features/index.js';
import { stateFor } from '../../../../src/kinds/run/state.js';
import { FEATURE_NAME } from '../../../../src/kinds/viewer/spec.js';

const tensorboard = { logdir: 's3://logs' };

function planOf(spec: object, status: object) {
  const run = { metadata: { name: 'train', namespace: 'ml', uid: 'u-1' }, spec };
  const view: any = { run, spec, status, cache: { get: () => undefined, ownedBy: () => [] }, now: 0 };
  const context: any = { ...offlineRuntime, settings: {}, env: {} };
  const features = allFeatures(context).filter((feature) => feature.appliesTo(view));
  const viewer = features.find(({ name }) => name === FEATURE_NAME)!;
  return viewer.plan!(stateFor(viewer, features, view), undefined);
}

function viewerOf(spec: object, status = {}) {
  const [action]: any = planOf(spec, status).actions;
  return action.manifest;
}

test("a viewer gets nothing of Ray's autoscaler, which goes when the run ends", () => {
  const ray = { autoscale: true, workerGroups: [{ name: 'cpu', maxReplicas: 1 }] };
  const { spec } = viewerOf({ image: 'ray', command: ['train'], tensorboard, ray });
  expect(spec).toEqual({ logdir: 's3://logs', expiresAfter: '24h' });
});

test.each(['s3://logs', 'pvc://logs'])(
  "a viewer for %s pulls with the run's Secrets, and a build adds none",
  (logdir) => {
    const imagePullSecrets = [{ name: 'mirror' }];
    const spec = {
      image: 'base',
      command: ['train'],
      source: { git: { url: 'https://git.example/train' } },
      build: { repository: 'registry.example/train' },
      jobTemplate: { spec: { template: { spec: { imagePullSecrets } } } },
      tensorboard: { logdir },
    };
    const viewer = viewerOf(spec);
    expect(viewer.spec.podTemplate).toEqual({ spec: { imagePullSecrets } });
    expect(viewerOf(spec, { build: { pullSecrets: ['pusher'] } })).toEqual(viewer);
  },
);

test('a run that is refused for its spec does not blame its viewer', () => {
  const source = { git: { url: 'https://git.example/train' } };
  const spec = { image: 'base', source, project: { entryPoint: 'trian' }, tensorboard };
  const status = { source: { commit: 'c'.repeat(40) } };
  expect(planOf(spec, status).warnings).toBeUndefined();
  expect(planOf(spec, { ...status, jobName: 'train-1' }).warnings).toEqual([expect.stringContaining('"trian"')]);
});
