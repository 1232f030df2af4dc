import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { REGISTRY } from './addresses.js';
import { baseLayers, IMAGE_PATH, layer } from './images.js';
import { pushImage } from './images/registry.js';
import { once } from './once.js';
import { clusterPath } from './paths.js';
import { docker } from './programs.js';
import { condaEnv } from './tools/install.js';
import { npmCache, offlineNpmEnv } from './tools/npm-cache.js';

export const node = condaEnv('node', ['nodejs=24.16.0']);
const packages = npmCache('npm-cache');
export const operatorImageTools = [node, packages];

/** Stands in for Docker Hub's `node`, which is out of reach: the same major version, with npm working offline. */
async function pushBaseImage() {
  const ref = `${REGISTRY}/node:${packages.path.split('-').at(-1)}`;
  await once(clusterPath('images', ref.split('/')[1]!), async () => {
    const own = await layer((rootfs) => {
      const copy = { recursive: true, verbatimSymlinks: true };
      for (const dir of ['bin', 'lib']) cpSync(join(node.path, dir), rootfs.place(`/usr/local/${dir}`), copy);
      cpSync(join(packages.path, 'cache/_cacache'), rootfs.place('/npm-cache/_cacache'), copy);
    });
    const env = { PATH: IMAGE_PATH, ...offlineNpmEnv(packages, '/npm-cache') };
    await pushImage(ref, [...(await baseLayers()), own], { Env: Object.entries(env).map((pair) => pair.join('=')) });
  });
  return ref;
}

/** Builds the Dockerfile, and puts the image where the node looks for `image`, a name on Docker Hub. */
export async function buildOperatorImage(image: string) {
  const ref = `${REGISTRY}/library/${image}`;
  await docker(['build', '--build-arg', `BASE_IMAGE=${await pushBaseImage()}`, '--tag', ref, '.']);
  await docker(['push', ref]);
}
