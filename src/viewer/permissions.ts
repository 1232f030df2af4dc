import { GROUP } from '../api/kinds.js';
import type { Permission } from '../kube/permissions.js';

const follow = ['get', 'list', 'watch'];

export const permissions: Permission[] = [
  { group: GROUP, resource: 'runviewers', verbs: follow, why: 'See viewers.' },
  {
    group: GROUP,
    resource: 'runviewers',
    verbs: ['create', 'patch', 'delete'],
    why: 'Share a viewer among the runs that ask for it.',
  },
  { group: GROUP, resource: 'runviewers/status', verbs: ['update'], why: 'Report how a viewer stands.' },
  {
    group: GROUP,
    resource: 'runviewers/finalizers',
    verbs: ['update'],
    why: "Own a viewer's children where owner references are policed.",
  },
  {
    group: 'apps',
    resource: 'deployments',
    verbs: [...follow, 'create', 'patch'],
    why: 'Run TensorBoard, and scale it to zero.',
  },
  { group: 'apps', resource: 'replicasets', verbs: ['list', 'watch'], why: "Find a viewer's pod." },
  { group: '', resource: 'services', verbs: [...follow, 'create'], why: 'Give a viewer an address.' },
  {
    group: 'networking.k8s.io',
    resource: 'networkpolicies',
    verbs: [...follow, 'create'],
    why: 'Keep other namespaces away from a viewer.',
  },
  {
    group: '',
    resource: 'persistentvolumeclaims',
    verbs: ['list', 'watch'],
    why: 'Place a viewer where it can share a claim with a run.',
  },
];
