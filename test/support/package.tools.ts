import { npmCache } from '../harness/tools/npm-cache.js';

export const userPackages = npmCache('npm-cache-for-users', { forUsers: true });
