import { toolImage } from '../harness/images.js';
import { condaEnv } from '../harness/tools/install.js';

// Debian's builds look for their modules and functions under /usr, so they cannot be unpacked elsewhere.
export const shells = condaEnv('shells', ['zsh=5.9', 'fish=4.6']);

export const noShellImage = toolImage('no-shell', { links: { '/bin/sh': '/removed' } });
