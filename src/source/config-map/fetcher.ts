import { codeMount, fetcherContainer, type Fetcher } from '../fetcher.js';
import script from './unpack.sh?raw';

const mount = { name: 'projectrun-files', mountPath: '/projectrun/files' };

/** Copies a ConfigMap's files, since its volume is read-only. Keys have no modes, so all become executable. */
export function configMapFetcher(image: string, name: string, user: number): Fetcher {
  const container = fetcherContainer(image, script, { SOURCE_FILES: mount.mountPath }, user);
  return {
    container: { ...container, volumeMounts: [codeMount, mount] },
    volumes: [{ name: mount.name, configMap: { name, defaultMode: 0o777 } }],
  };
}
