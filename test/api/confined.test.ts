import { expect, test } from 'vitest';
import {
  serviceAccountToken,
  shellRun,
  standInKubelet,
  startOperator,
  useNamespace,
  writeKubeconfig,
} from '../harness/index.js';
import { CHART, helm } from '../support/manifests.js';

const ns = useNamespace({ operator: false, others: 3 });

test('installed by Helm with Roles only, the operator works in its chosen namespaces and no other', async () => {
  const [a, b, outside] = [ns.others[0]!, ns.others[1]!, ns.others[2]!];
  // No replicas: the operator runs here as a process, with the Deployment's arguments and the pod's identity.
  const values = JSON.stringify({ crds: false, replicas: 0, namespaces: [a.name, b.name] });
  expect(await helm(['install', 'projectrun', CHART, '--set-json', values], ns.kubeconfig)).toMatchObject({
    exitCode: 0,
  });
  const [, ...args] = (await ns.get('Deployment', 'projectrun-operator')).spec.template.spec.containers[0].args;
  const token = await serviceAccountToken(ns.name, 'projectrun-operator');
  const kubeconfig = writeKubeconfig({ token, namespace: ns.name });
  const operator = await startOperator({ kubeconfig, args });

  await outside.create(shellRun('train', 'train'));
  for (const team of [a, b]) {
    await team.create(shellRun('train', 'train'));
    const kubelet = standInKubelet(team);
    await kubelet.finish(await kubelet.start('train'), { exitCode: 0 });
    await team.waitForRun('train', 'Succeeded');
  }
  expect((await outside.get('ProjectRun', 'train')).status).toEqual({ observedGeneration: -1 });
  expect((await ns.get('Lease', 'projectrun-operator')).spec.holderIdentity).toBeTruthy();
  expect(await operator.metrics()).not.toContain('code="403"');
  await operator.stop();

  expect(await helm(['uninstall', 'projectrun'], ns.kubeconfig)).toMatchObject({ exitCode: 0 });
  expect(await a.list('Role')).toEqual([]);
  expect((await a.get('ProjectRun', 'train')).status.phase).toBe('Succeeded');
});
