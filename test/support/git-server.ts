import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll } from 'vitest';
import { scratchDir } from '../harness/paths.js';
import type { Files } from './files.js';
import { serveHttp } from './git-http.js';
import { createRepository } from './git-repository.js';
import { serveSsh } from './git-ssh.js';

/** Git's own server programs behind HTTP, HTTPS and OpenSSH, for the length of a test file. */
export function useGitServer({ sshPort }: { sshPort?: number } = {}) {
  const root = scratchDir('git');
  const server = {
    web: undefined as unknown as Awaited<ReturnType<typeof serveHttp>>,
    ssh: undefined as unknown as Awaited<ReturnType<typeof serveSsh>>,
    /** A new repository: `url` is open to all, `https` and `ssh` need credentials. */
    async repository(files: Files) {
      const name = randomUUID().slice(0, 8);
      return {
        ...(await createRepository(join(root, name), files)),
        name,
        url: `${server.web.http}/open/${name}`,
        https: `${server.web.https}/private/${name}`,
        ssh: `${server.ssh.url}${root}/${name}`,
      };
    },
  };
  beforeAll(async () => {
    server.web = await serveHttp(root);
    server.ssh = await serveSsh(root, server.web.https, sshPort);
    return () => {
      server.web.stop();
      return server.ssh.stop();
    };
  });
  return server;
}
