import { permissions as distributed } from '../distributed/permissions.js';
import type { Permission } from '../kube/permissions.js';
import { permissions as run } from '../run/permissions.js';
import { permissions as source } from '../source/permissions.js';
import { permissions as tracking } from '../tracking/permissions.js';
import { permissions as viewer } from '../viewer/permissions.js';

/** What the operator needs in each namespace that it watches. */
export const permissions: Permission[] = [...run, ...source, ...tracking, ...distributed, ...viewer];

/** What it needs in its own namespace. */
export const leasePermissions: Permission[] = [
  { group: 'coordination.k8s.io', resource: 'leases', verbs: ['get', 'create', 'update'], why: 'Elect a leader.' },
];
