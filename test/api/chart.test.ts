import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../harness/index.js';
import { CHART, byIdentity, helm, kustomize, renderChart } from '../support/manifests.js';

const withoutNamespace = (objects: any[]) => objects.filter(({ kind }) => kind !== 'Namespace');
const ofKind = (objects: any[], kind: string) => objects.filter((object) => object.kind === kind);

test.concurrent('the chart equals the Kustomize install, but for the namespace, which is Helm’s to make', async () => {
  expect(byIdentity(await renderChart())).toEqual(byIdentity(withoutNamespace(await kustomize('manifests'))));
});

test.concurrent('with monitoring on and CRDs off, it still equals Kustomize', async () => {
  const chart = await renderChart({ crds: false, monitoring: { serviceMonitor: true, alerts: true, dashboard: true } });
  const kustomized = [...(await kustomize('manifests/operator')), ...(await kustomize('manifests/monitoring'))];
  expect(byIdentity(chart)).toEqual(byIdentity(withoutNamespace(kustomized)));
});

test.concurrent.each([
  ['serviceMonitor', 'ServiceMonitor'],
  ['alerts', 'PrometheusRule'],
  ['dashboard', 'ConfigMap'],
])('monitoring.%s adds only its %s, with the chosen labels', async (option, kind) => {
  const objects = await renderChart({ crds: false, monitoring: { [option]: true, labels: { release: 'kps' } } });
  expect(objects.filter(({ metadata }) => metadata.labels.release === 'kps').map((o) => o.kind)).toEqual([kind]);
});

test.concurrent('confined, it grants what the Kustomize example grants, and nothing cluster-wide', async () => {
  const chart = await renderChart({ crds: false, namespaces: ['team-a', 'team-b'] });
  const example = await kustomize('examples/confined-install');
  const access = (objects: any[]) => byIdentity(objects.filter(({ kind }) => kind.includes('Role')));
  expect(access(chart)).toEqual(access(example));
  expect([...chart, ...example].filter(({ metadata }) => !metadata.namespace)).toEqual([]);
});

test.concurrent('every value reaches the Deployment', async () => {
  const pod = {
    imagePullSecrets: [{ name: 'registry' }],
    nodeSelector: { 'kubernetes.io/os': 'linux', pool: 'system' },
    tolerations: [{ key: 'system', operator: 'Exists' }],
  };
  const values = {
    ...pod,
    image: 'r.example/op@sha256:ab',
    replicas: 0,
    args: ['--log-level=debug'],
    namespaces: ['007'],
  };
  const objects = await renderChart({ ...values, resources: { limits: { memory: '1Gi' } } }, '123');

  const [{ metadata, spec }] = ofKind(objects, 'Deployment');
  expect(metadata.namespace).toBe('123');
  expect(spec).toMatchObject({ replicas: 0, template: { spec: pod } });
  expect(spec.template.spec.containers[0]).toMatchObject({
    image: values.image,
    args: ['operator', '--leader-elect', '--log-level=debug', '--namespace=007'],
    resources: { limits: { memory: '1Gi' } },
  });
  expect(ofKind(objects, 'RoleBinding').map((o) => [o.metadata.namespace, o.subjects[0].namespace])).toEqual([
    ['123', '123'],
    ['007', '123'],
  ]);
});

test.concurrent('a misspelt value is refused by name', async () => {
  await expect(renderChart({ namespace: ['team-a'] })).rejects.toThrow(/'namespace' not allowed/);
});

test.concurrent('the chart passes helm lint', async () => {
  expect(await helm(['lint', '--strict', CHART])).toMatchObject({ exitCode: 0 });
});

test.concurrent('the chart and the image have the package’s version', async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(parse(readFileSync(join(CHART, 'Chart.yaml'), 'utf8'))).toMatchObject({ version, appVersion: version });
  const [deployment] = ofKind(await kustomize('manifests/base'), 'Deployment');
  expect(deployment.spec.template.spec.containers[0].image).toBe(`projectrun-operator:${version}`);
});

test.concurrent('no tool prunes a CRD, and uninstalling deletes none', async () => {
  const crds = ofKind(await renderChart(), 'CustomResourceDefinition');
  expect(crds).toHaveLength(5);
  for (const { metadata } of crds) {
    expect(metadata.annotations).toMatchObject({
      'helm.sh/resource-policy': 'keep',
      'kustomize.toolkit.fluxcd.io/prune': 'disabled',
      'argocd.argoproj.io/sync-options': expect.stringMatching(/(?=.*Prune=false)(?=.*Delete=false)/),
    });
  }
  expect(ofKind(await kustomize('manifests/operator'), 'CustomResourceDefinition')).toEqual([]);
});
