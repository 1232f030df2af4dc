// These install and remove cluster-wide objects, so they have an API server to themselves. It runs no pods.
import { beforeAll, expect, test } from 'vitest';
import {
  Api,
  type ControlPlane,
  OPERATOR,
  SYSTEM_NAMESPACE,
  kubectl,
  serviceAccountToken,
  shellRun,
  startControlPlane,
  startOperator,
  until,
  writeKubeconfig,
} from '../harness/index.js';
import { CHART, helm } from '../support/manifests.js';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
  return () => plane.stop();
});

const run = (...args: string[]) => kubectl(args, { env: { KUBECONFIG: plane.kubeconfig } });
const inNamespace = (name: string) => new Api(name, plane.credentials);

test('Helm installs the CRDs, keeps them and every run on uninstall, and can install again', async () => {
  const release = (...args: string[]) => helm([...args, '-n', 'by-helm'], plane.kubeconfig);
  expect(await release('install', 'projectrun', CHART, '--create-namespace')).toMatchObject({ exitCode: 0 });
  await run('wait', '--for=condition=Established', 'crd', '--all');
  const { metadata } = await inNamespace('default').create(shellRun('kept', 'train'));

  for (const step of [
    ['uninstall', 'projectrun'],
    ['install', 'projectrun', CHART],
    ['uninstall', 'projectrun'],
  ]) {
    expect(await release(...step)).toMatchObject({ exitCode: 0 });
    expect((await inNamespace('default').get('ProjectRun', 'kept')).metadata).toEqual(metadata);
  }
  expect(await inNamespace('by-helm').list('Deployment')).toEqual([]);
});

test('the confined example gives a working operator with Roles only', async ({ onTestFinished }) => {
  for (const name of [SYSTEM_NAMESPACE, 'team-a', 'team-b', 'team-c']) await run('create', 'namespace', name);
  for (const folder of ['crds', 'manifests/user-roles', 'examples/confined-install'])
    await run('apply', '--server-side', '-k', folder);
  expect(await plane.api.get('ClusterRoleBinding', OPERATOR)).toBeUndefined();

  // The operator runs here as a process, with the pod's arguments, environment and identity.
  const system = inNamespace(SYSTEM_NAMESPACE);
  const [{ args, envFrom }] = (await system.get('Deployment', OPERATOR)).spec.template.spec.containers;
  const { data: env } = await system.get('ConfigMap', envFrom[0].configMapRef.name);
  const token = await serviceAccountToken(SYSTEM_NAMESPACE, OPERATOR, plane.api);
  const kubeconfig = writeKubeconfig({ ...plane.credentials, token, namespace: SYSTEM_NAMESPACE });
  const operator = await startOperator({ kubeconfig, args: args.slice(1), env });
  onTestFinished(async () => {
    await operator.stop();
  });

  for (const team of ['team-c', 'team-a', 'team-b']) await inNamespace(team).create(shellRun('train', 'train'));
  await until('two Jobs', async () => (await plane.api.list('Job')).length >= 2);
  expect((await plane.api.list('Job')).map(({ metadata }) => metadata.namespace)).toEqual(['team-a', 'team-b']);
});

test.for([true, false])(
  'applying the Kustomize install again changes nothing (server-side: %s)',
  async (serverSide) => {
    const flags = ['-k', 'manifests', ...(serverSide ? ['--server-side', '--force-conflicts'] : [])];
    await run('apply', ...flags);
    expect((await run('diff', ...flags)).stdout).toBe('');
  },
);
