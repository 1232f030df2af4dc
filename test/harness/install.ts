import { parseAllDocuments } from 'yaml';
import { fingerprint } from './digest.js';
import { once } from './once.js';
import { clusterPath } from './paths.js';
import { kubectl } from './programs.js';

export const SYSTEM_NAMESPACE = 'projectrun-system';
/** The name of the Deployment and of its service account. */
export const OPERATOR = 'projectrun-operator';

/** The shipped CRDs and RBAC with no Deployment, for an operator that runs as a local process. */
export async function installApi(kubeconfig = clusterPath('kubeconfig')) {
  const { stdout } = await kubectl(['kustomize', 'manifests']);
  const objects = parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());
  const items = objects.filter((object) => object.kind !== 'Deployment');
  await once(clusterPath('installed', fingerprint([kubeconfig, items])), async () => {
    const env = { KUBECONFIG: kubeconfig };
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    await kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], { env, input });
    await kubectl(['wait', '--for=condition=Established', 'crd', '--all', '--timeout=120s'], { env });
  });
}
