import type { Permission } from '../kube/permissions.js';

export const permissions: Permission[] = [];
