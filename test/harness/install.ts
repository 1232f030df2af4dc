import { parseAllDocuments } from 'yaml';
import { admin } from './api.js';
import { fingerprint } from './digest.js';
import { once } from './once.js';
import { clusterPath } from './paths.js';
import { kubectl } from './programs.js';

export const SYSTEM_NAMESPACE = 'projectrun-system';
/** The name of the Deployment and of its service account. */
export const OPERATOR = 'projectrun-operator';

async function manifests() {
  const { stdout } = await kubectl(['kustomize', 'manifests']);
  return parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());
}

export async function operatorImage(): Promise<string> {
  return (await manifests()).find((object) => object.kind === 'Deployment').spec.template.spec.containers[0].image;
}

/** Installs the operator as the docs say to, with its settings in the ConfigMap that the Deployment reads. */
export async function installOperator(settings: Record<string, string>) {
  await kubectl(['apply', '-f', 'manifests/operator/namespace.yaml']);
  await admin(SYSTEM_NAMESPACE).apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: OPERATOR },
    data: settings,
  });
  await kubectl(['apply', '-k', 'manifests']);
  await kubectl(['rollout', 'status', '-n', SYSTEM_NAMESPACE, `deployment/${OPERATOR}`, '--timeout=180s']);
}

/** The shipped CRDs and RBAC with no Deployment, for an operator that runs as a local process. */
export async function installApi(kubeconfig = clusterPath('kubeconfig')) {
  const items = (await manifests()).filter((object) => object.kind !== 'Deployment');
  await once(clusterPath('installed', fingerprint([kubeconfig, items])), async () => {
    const env = { KUBECONFIG: kubeconfig };
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    await kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], { env, input });
    await kubectl(['wait', '--for=condition=Established', 'crd', '--all', '--timeout=120s'], { env });
  });
}
