import { expect, test } from 'vitest';
import { allFeatures } from '../../../src/operator/features.js';
import { viewFor } from '../../../src/run/advise.js';
import { FEATURE_NAME } from '../../../src/viewer/names.js';

test("a viewer gets nothing of Ray's autoscaler, which goes when the run ends", () => {
  const spec = {
    image: 'ray',
    command: ['train'],
    tensorboard: { logdir: 's3://logs' },
    ray: { autoscale: true, workerGroups: [{ name: 'cpu', maxReplicas: 1 }] },
  };
  const run = { metadata: { name: 'train', namespace: 'ml', uid: 'u-1' }, spec };
  const view: any = { run, spec, status: {}, cache: { get: () => undefined, ownedBy: () => [] }, now: 0 };
  const context: any = { settings: {}, env: {} };
  const features = allFeatures(context).filter((feature) => feature.appliesTo(view));
  const viewer = features.find(({ name }) => name === FEATURE_NAME)!;
  const [action]: any = viewer.plan!(viewFor(viewer, features, view), undefined).actions;
  expect(action.manifest.spec).toEqual({ logdir: 's3://logs', expiresAfter: '24h' });
});
