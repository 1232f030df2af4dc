import { toolImage } from '../harness/images.js';

export const nonRootImage = toolImage('non-root', { user: '1000' });

/** Its user is not in its /etc/passwd, so a build on it fails. */
export const strangerImage = toolImage('unknown-user', { user: 'stranger' });
