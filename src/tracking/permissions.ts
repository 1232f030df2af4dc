import { GROUP } from '../api/kinds.js';
import type { Permission } from '../kube/permissions.js';

export const permissions: Permission[] = [
  {
    group: GROUP,
    resource: 'projectruns',
    verbs: ['patch'],
    why: 'Keep a finalizer on a tracked run until MLflow has its ending.',
  },
];
