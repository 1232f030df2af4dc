import { beforeAll, describe, expect, test } from 'vitest';
import { projectRun, useNamespace } from '../harness/index.js';
import { configMap } from '../support/source-objects.js';

const ns = useNamespace();

const image = 'busybox';
const withPod = (spec: object) => ({ image, jobTemplate: { spec: { template: { spec } } } });
const withContainer = (fields: object) => withPod({ containers: [{ name: 'main', ...fields }] });

test.concurrent.each([
  ['misspelt-job-field', { image, jobTemplate: { spec: { backofLimit: 1 } } }, /backofLimit/],
  ['misspelt-top-field', { image, jobTemplate: { sepc: {} } }, /sepc/],
  ['misspelt-container-field', withContainer({ volumeMount: [] }), /volumeMount/],
  ['misspelt-resources', { image, resources: { limit: { cpu: 1 } } }, /resources\.limit/],
  ['misspelt-env-from', { image, envFrom: [{ configmapRef: { name: 'a' } }] }, /configmapRef/],
  ['bad-quantity', { image, resources: { limits: { memory: '2GB' } } }, /memory/],
  ['request-over-limit', { image, resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }, /resources\.requests/],
  ['wrong-type', withPod({ nodeSelector: ['gpu'] }), /nodeSelector/],
  ['containers-not-a-list', withPod({ containers: { name: 'main' } }), /containers/],
  ['template-not-a-map', { image, jobTemplate: { spec: { template: 'pod' } } }, /template/],
  ['missing-volume', withContainer({ volumeMounts: [{ name: 'data', mountPath: '/data' }] }), /volumeMounts/],
  ['restart-always', withPod({ restartPolicy: 'Always' }), /restartPolicy/],
  ['no-image', { jobTemplate: { spec: { template: { spec: { containers: [{ name: 'main' }] } } } } }, /image/],
  ['another-kind', { image, jobTemplate: { apiVersion: 'apps/v1', kind: 'Deployment' } }, /kind|apiVersion/],
  ['managed-by', { image, jobTemplate: { spec: { managedBy: 'example.com/other' } } }, /managedBy/],
  [
    'another-namespace',
    { image, jobTemplate: { metadata: { namespace: 'mlflow' } } },
    /^(?=.*mlflow)(?=.*invalid-spec-)/,
  ],
])('%s fails as InvalidSpec, in one line that names the field', async (name, spec, field) => {
  await ns.create(projectRun(name, spec));
  const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec' });
  expect(status.message).toMatch(field);
  expect(status.message).not.toContain('\n');
  expect(await ns.jobs(name)).toEqual([]);
});

describe('a spec is refused before anything is made for it', () => {
  const other = useNamespace();
  beforeAll(() => other.create(configMap('code', { 'train.sh': 'true' })));

  const command = ['true'];
  const git = { source: { git: { url: 'https://git.example/train' } } };
  const files = { source: { configMap: { name: 'code' } } };
  const build = { repository: 'registry.example/train' };
  const misspelt = { ...withContainer({ volumeMount: [] }), command };
  const buildIn = (container: object) => ({ ...build, podTemplate: { spec: { containers: [container] } } });

  test.for([
    ['ray-with-no-command', { image, ...files, build, ray: {} }, /spec\.ray needs command/],
    ['ray-from-git', { image, ...git, build, ray: {} }, /spec\.ray needs command/],
    ['no-image', { ...withContainer({}), image: undefined, ...git }, /environment needs command/],
    ['misspelt-with-build', { ...misspelt, ...files, build }, /volumeMount/],
    ['misspelt-with-git', { ...misspelt, ...git }, /volumeMount/],
    ['misspelt-with-torch', { ...misspelt, torch: { nodes: 2 } }, /volumeMount/],
    ['misspelt-with-viewer', { ...misspelt, tensorboard: { logdir: 's3://logs' } }, /volumeMount/],
    ['misspelt-builder', { image, ...git, build: buildIn({ name: 'build', resource: {} }) }, /resource/],
    ['misnamed-builder', { image, ...git, build: buildIn({ name: 'builder' }) }, /named "build"/],
  ] as const)('%s', async ([name, spec, cause]) => {
    await other.create(projectRun(name, spec));
    const { status } = await other.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec' });
    expect(status.message).toMatch(cause);
    const phases = () => [...new Set(other.history(name).flatMap((run) => run.status?.phase ?? []))];
    await expect.poll(phases).toEqual(['Failed']);
    const kinds = ['Job', 'Service', 'RunViewer', 'ConfigMap'];
    const made = await Promise.all(kinds.map((kind) => other.list(kind)));
    expect(made.flat().filter(({ metadata }) => metadata.ownerReferences)).toEqual([]);
  });

  test.for([
    ['empty', '', {}],
    ['prose', '<your image here>', { build }],
  ] as const)('but not for an image that the MLproject may yet replace: %s', async ([name, image, more]) => {
    await ns.create(projectRun(name, { ...withContainer({ image }), image: undefined, ...git, project: {}, ...more }));
    await ns.waitForRun(name, { phase: 'Pending', reason: 'Preparing' });
  });
});
