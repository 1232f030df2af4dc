import { PRIVATE_REGISTRY, REGISTRY, REGISTRY_PROXY } from '../harness/addresses.js';
import { toolImage } from '../harness/images.js';
import { condaEnv, debs } from '../harness/tools/install.js';
import { python } from '../harness/tools/pinned.js';

export const git = condaEnv('git', ['git=2.56', 'openssh=10.5p1']);
export const gitLfs = condaEnv('git-lfs', ['git-lfs=3.7']);
export const buildah = condaEnv('buildah', ['buildah=1.43', 'libsqlite']);
export const netavark = debs('netavark', ['netavark']);

export const gitImage = toolImage('git', { tools: [git, gitLfs] });

export const nonRootImage = toolImage('non-root', { user: '1000' });

export const nonRootPythonImage = toolImage('non-root-python', { user: '1000', tools: [python] });

export const builderImage = toolImage('buildah', {
  tools: [buildah, netavark],
  links: { '/usr/libexec/podman/netavark': `${netavark.path}/usr/lib/podman/netavark` },
  files: {
    '/etc/containers/policy.json': JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }),
    '/etc/containers/registries.conf': Object.entries({
      'docker.io': REGISTRY,
      [REGISTRY]: REGISTRY,
      [REGISTRY_PROXY]: REGISTRY_PROXY,
      [PRIVATE_REGISTRY.host]: PRIVATE_REGISTRY.host,
    })
      .map(([prefix, location]) => `[[registry]]\nprefix = "${prefix}"\nlocation = "${location}"\ninsecure = true\n`)
      .join(''),
  },
});

export const operatorSettings = { PROJECTRUN_GIT_IMAGE: gitImage.ref, PROJECTRUN_BUILDER_IMAGE: builderImage.ref };
