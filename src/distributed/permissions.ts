import type { Permission } from '../kube/permissions.js';

const verbs = ['get', 'list', 'watch', 'create', 'delete'];
const rbac = 'rbac.authorization.k8s.io';

export const permissions: Permission[] = [
  { group: '', resource: 'pods', verbs: ['get', 'create', 'delete'], why: "Run Ray's workers." },
  { group: '', resource: 'services', verbs, why: "Name Ray's head, and torchrun's nodes." },
  { group: 'networking.k8s.io', resource: 'networkpolicies', verbs, why: "Close Ray's ports to other pods." },
  {
    group: '',
    resource: 'configmaps',
    verbs: [...verbs, 'patch'],
    why: "Give Ray's autoscaler its node provider, and exchange requests and the list of workers with it.",
  },
  { group: '', resource: 'serviceaccounts', verbs, why: "Give Ray's autoscaler an identity of its own." },
  { group: rbac, resource: 'roles', verbs, why: "Let Ray's autoscaler read and patch its one ConfigMap." },
  { group: rbac, resource: 'rolebindings', verbs, why: "Grant that Role to the head's service account." },
];
