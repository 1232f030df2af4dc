import { join } from 'node:path';
import { serviceAccountToken } from './api.js';
import { type KubeconfigOptions, writeKubeconfig } from './credentials.js';
import { OPERATOR, SYSTEM_NAMESPACE } from './install.js';
import { CLI, scratchDir } from './paths.js';
import { startProcess } from './process.js';
import { freePort } from './servers.js';
import { declarations } from './tools/declared.js';

export interface OperatorOptions {
  /** Without any, it serves the whole cluster: do that only on a control plane of the test's own. */
  namespaces?: string[];
  args?: string[];
  env?: Record<string, string | undefined>;
  /** Where it should find the API server, such as behind a proxy. */
  server?: string;
  kubeconfig?: string;
  /** Whether to wait for /readyz. */
  ready?: boolean;
}

/** With the rights that the manifests give the operator, and no more. */
export async function operatorKubeconfig(options: KubeconfigOptions = {}) {
  const token = await serviceAccountToken(SYSTEM_NAMESPACE, OPERATOR);
  return writeKubeconfig({ token, namespace: SYSTEM_NAMESPACE, ...options });
}

/** The built operator, as a local process. */
export async function startOperator(options: OperatorOptions = {}) {
  const { namespaces = [], args = [], server, ready = true } = options;
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = {
    ...(await declarations()).settings,
    KUBECONFIG: options.kubeconfig ?? (await operatorKubeconfig({ server })),
    PROJECTRUN_HTTP_HOST: '127.0.0.1',
    PROJECTRUN_HTTP_PORT: String(port),
    ...options.env,
  };
  const command = [process.execPath, CLI, 'operator', ...namespaces.flatMap((name) => ['--namespace', name]), ...args];
  const operator = startProcess('the operator', command, { logFile: join(scratchDir('operator'), 'log'), env });
  if (ready) await operator.until('to be ready', async () => (await fetch(`${url}/readyz`)).ok);
  return { ...operator, url, port, metrics: async () => (await fetch(`${url}/metrics`)).text() };
}
export type Operator = Awaited<ReturnType<typeof startOperator>>;
