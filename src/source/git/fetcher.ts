import type { GitSpec } from '../../api/source.js';
import { codeMount, fetcherContainer, NOBODY, type Fetcher } from '../fetcher.js';
import script from './fetch.sh?raw';

const HOME = '/projectrun/home';
const CREDENTIALS = '/projectrun/credentials';
const PASSWD = 'projectrun.dev/passwd';

/** Checks out `revision`. The Secret and what is derived from it lie in volumes that no other container mounts. */
export function gitFetcher(image: string, git: GitSpec, revision: string, user: number): Fetcher {
  const variables = {
    HOME,
    SOURCE_CREDENTIALS: CREDENTIALS,
    SOURCE_URL: git.url,
    SOURCE_REVISION: revision,
    SOURCE_SUBPATH: git.subPath ?? '',
    SOURCE_LFS: git.lfs === false ? 'false' : undefined,
  };
  const mounts = [codeMount, { name: 'projectrun-git-home', mountPath: HOME }];
  const fetcher: Fetcher = {
    container: { ...fetcherContainer(image, script, variables, user), volumeMounts: mounts },
    volumes: [{ name: 'projectrun-git-home', emptyDir: { medium: 'Memory' } }],
  };
  if (!git.secretRef) return fetcher;

  fetcher.volumes.push({ name: 'projectrun-git-secret', secret: { secretName: git.secretRef.name } });
  mounts.push({ name: 'projectrun-git-secret', mountPath: CREDENTIALS });
  return user === NOBODY || user === 0 ? fetcher : withPasswdEntry(fetcher, user);
}

/** ssh refuses to run as a user that /etc/passwd does not list. */
function withPasswdEntry({ container, volumes }: Fetcher, user: number): Fetcher {
  const name = 'projectrun-git-user';
  const file = { path: 'passwd', fieldRef: { fieldPath: `metadata.annotations['${PASSWD}']` } };
  const mount = { name, mountPath: '/etc/passwd', subPath: 'passwd' };
  return {
    container: { ...container, volumeMounts: [...(container.volumeMounts ?? []), mount] },
    volumes: [...volumes, { name, downwardAPI: { items: [file] } }],
    annotations: { [PASSWD]: `projectrun:x:${user}:0::${HOME}:/bin/sh\n` },
  };
}
