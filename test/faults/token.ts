import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { credentials } from '../harness/credentials.js';
import { OPERATOR, SYSTEM_NAMESPACE } from '../harness/install.js';
import { admin } from '../harness/api.js';
import { scratchDir } from '../harness/paths.js';

/** The operator's token in a file that is replaced, as the kubelet does it. Each is bound to a Secret, to revoke it by. */
export async function rotatingToken() {
  const api = admin(SYSTEM_NAMESPACE);
  const tokenFile = join(scratchDir('token'), 'token');

  async function issue() {
    const secret = { apiVersion: 'v1', kind: 'Secret' };
    const { name } = (await api.create({ ...secret, metadata: { generateName: 'token-' } })).metadata;
    const spec = { boundObjectRef: { ...secret, name }, expirationSeconds: 86_400 };
    const { token } = (await api.request('POST', api.path('ServiceAccount', `${OPERATOR}/token`), { spec })).status;
    writeFileSync(`${tokenFile}.new`, token);
    renameSync(`${tokenFile}.new`, tokenFile);
    return { token: token as string, revoke: () => api.delete('Secret', name) };
  }

  let current = await issue();
  return {
    /** Replaces the token, and revokes and returns the old one. The API server goes on accepting it for some seconds. */
    async rotate() {
      const old = current;
      current = await issue();
      await old.revoke();
      return old.token;
    },

    /** With the same provider of credentials that the client library uses in a pod. */
    kubeconfig: (server: string) => {
      const file = join(scratchDir('kubeconfig'), 'config');
      const config = {
        clusters: [{ name: 'test', cluster: { server, 'certificate-authority': credentials().certFile } }],
        users: [{ name: 'test', user: { 'auth-provider': { name: 'tokenFile', config: { tokenFile } } } }],
        contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
        'current-context': 'test',
      };
      writeFileSync(file, JSON.stringify(config));
      return file;
    },
  };
}
