import { expect, test } from 'vitest';
import { projectRun, useNamespace } from '../harness/index.js';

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
