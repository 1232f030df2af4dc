import type { Permission } from '../kube/permissions.js';

export const permissions: Permission[] = [
  { group: '', resource: 'configmaps', verbs: ['get', 'create'], why: "Keep a copy of a run's source." },
  { group: '', resource: 'configmaps', verbs: ['list', 'watch'], why: 'Follow those copies.' },
  { group: '', resource: 'configmaps', verbs: ['patch'], why: "Share a build's source among its runs." },
  { group: '', resource: 'serviceaccounts', verbs: ['get'], why: "Learn the names of a builder's pull secrets." },
];
