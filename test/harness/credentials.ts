import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clusterPath, scratchDir } from './paths.js';

export interface Credentials {
  server: string;
  /** The serving certificate, which is its own authority. */
  ca: string;
  token: string;
  certFile: string;
  keyFile: string;
}

/** The administrator's, on the cluster that this process runs in. */
export const credentials = (): Credentials => JSON.parse(readFileSync(clusterPath('credentials.json'), 'utf8'));

export type KubeconfigOptions = Partial<Credentials> & { namespace?: string };

/** Writes a kubeconfig with the one context `test`, and gives its path. */
export function writeKubeconfig(options: KubeconfigOptions = {}, file = join(scratchDir('kubeconfig'), 'config')) {
  const { server = credentials().server, ca = credentials().ca, token = credentials().token, namespace } = options;
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'test', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'test', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
    'current-context': 'test',
  };
  writeFileSync(file, JSON.stringify(config, null, 2), { mode: 0o600 });
  return file;
}
