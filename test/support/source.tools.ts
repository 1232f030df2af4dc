import { PRIVATE_REGISTRY, REGISTRY } from '../harness/addresses.js';
import { toolImage } from '../harness/images.js';
import { condaEnv, debs } from '../harness/tools/install.js';

export const git = condaEnv('git', ['git=2.56', 'openssh=10.5p1']);
export const buildah = condaEnv('buildah', ['buildah=1.43', 'libsqlite']);
export const netavark = debs('netavark', ['netavark']);

const users = {
  '/etc/passwd': 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n',
  '/etc/group': 'root:x:0:\nnobody:x:65534:\n',
};

export const gitImage = toolImage('git', { tools: [git], files: users });

export const builderImage = toolImage('buildah', {
  tools: [buildah, netavark],
  links: { '/usr/libexec/podman/netavark': `${netavark.path}/usr/lib/podman/netavark` },
  files: {
    ...users,
    '/etc/containers/policy.json': JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }),
    '/etc/containers/registries.conf': [REGISTRY, PRIVATE_REGISTRY.host]
      .map((location) => `[[registry]]\nlocation = "${location}"\ninsecure = true\n`)
      .join(''),
  },
});

export const operatorSettings = { PROJECTRUN_GIT_IMAGE: gitImage.ref, PROJECTRUN_BUILDER_IMAGE: builderImage.ref };
