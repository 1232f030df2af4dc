import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { NODE_IP } from '../harness/addresses.js';
import { freePort, startServer } from '../harness/servers.js';
import { writeFiles } from './files.js';
import { bearerToken } from './git-http.js';
import { git } from './source.tools.js';

export const passphrase = 'open $esame';

/** OpenSSH with one user, `git`, whose shell is `git-shell`. It sends Git LFS to the `private` door of `https`. */
export async function serveSsh(root: string, https: string, fixedPort?: number) {
  const dir = join(root, '.ssh');
  const port = fixedPort ?? (await freePort());
  writeFiles(dir, {
    passwd: `git:*:0:0::${dir}:${git.bin('git-shell')}\nsshd:*:65534:65534::/:/bin/false\n`,
    'git-shell-commands/git-lfs-authenticate': `#!/bin/sh
      printf '{"href": "${https}/private/%s/info/lfs", "header": {"Authorization": "Bearer ${bearerToken}"}}' "\${1##*/}"`,
    config: [
      `ListenAddress ${NODE_IP}:${port}`,
      `HostKey ${dir}/host`,
      `AuthorizedKeysFile ${dir}/plain.pub ${dir}/locked.pub`,
      'PermitRootLogin prohibit-password',
      'PasswordAuthentication no',
      'DisableForwarding yes',
      'StrictModes no',
      'PerSourcePenalties no',
      'MaxStartups 100',
      'PidFile none',
      'AcceptEnv GIT_PROTOCOL',
    ].join('\n'),
  });
  const keyPair = async (name: string, phrase = '') => {
    await execa(git.bin('ssh-keygen'), ['-qt', 'ed25519', '-a', '1', '-N', phrase, '-f', join(dir, name)]);
    const [identity, publicKey] = [
      await readFile(join(dir, name), 'utf8'),
      await readFile(join(dir, `${name}.pub`), 'utf8'),
    ];
    return { identity, asHost: `${port === 22 ? NODE_IP : `[${NODE_IP}]:${port}`} ${publicKey}` };
  };
  const [host, plain, locked, stranger] = await Promise.all([
    keyPair('host'),
    keyPair('plain'),
    keyPair('locked', passphrase),
    keyPair('stranger'),
  ]);
  // Its users, and the empty folder that it insists on, exist only in a mount namespace of its own.
  // The rest of /var stays in sight: the tools may be cached there.
  const start = `mount --bind "$1/passwd" /etc/passwd
    if [ ! -d /var/empty ]; then
      cd /var; mount -t tmpfs none /var; mkdir /var/empty
      for each in */; do mkdir "/var/$each"; mount --no-canonicalize --rbind "./$each" "/var/$each"; done
    fi
    exec "$2" -D -e -f "$1/config"`;
  const server = await startServer('sshd', {
    port,
    command: () => ['unshare', '--mount', 'sh', '-ec', start, 'sh', dir, git.bin('sshd')],
  });
  return {
    url: `ssh://git@${NODE_IP}:${port}`,
    /** The keys of a Secret that gets in. */
    secret: { identity: plain.identity, known_hosts: host.asHost },
    lockedIdentity: locked.identity,
    stranger,
    stop: () => server.stop(),
  };
}
