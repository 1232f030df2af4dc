import type {
  Claim,
  ClusterNode,
  ConfigMap,
  Deployment,
  Job,
  KubeEvent,
  KubeObject,
  Lease,
  LimitRange,
  Pod,
  Quota,
  Service,
  ServiceAccount,
} from './objects.js';

/** A kind of object, and where the API server keeps it. */
export interface Resource<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** Never set: it only carries the objects' type. */
  type?: T;
}

export const pods: Resource<Pod> = { apiVersion: 'v1', kind: 'Pod', plural: 'pods' };
export const events: Resource<KubeEvent> = { apiVersion: 'v1', kind: 'Event', plural: 'events' };
export const services: Resource<Service> = { apiVersion: 'v1', kind: 'Service', plural: 'services' };
export const serviceAccounts: Resource<ServiceAccount> = {
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  plural: 'serviceaccounts',
};
export const configMaps: Resource<ConfigMap> = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' };
export const jobs: Resource<Job> = { apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs' };
export const deployments: Resource<Deployment> = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' };
export const leases: Resource<Lease> = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' };
export const networkPolicies: Resource = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  plural: 'networkpolicies',
};

export const replicaSets: Resource = { apiVersion: 'apps/v1', kind: 'ReplicaSet', plural: 'replicasets' };
export const claims: Resource<Claim> = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
};

export const limitRanges: Resource<LimitRange> = { apiVersion: 'v1', kind: 'LimitRange', plural: 'limitranges' };
export const quotas: Resource<Quota> = { apiVersion: 'v1', kind: 'ResourceQuota', plural: 'resourcequotas' };
export const namespaces: Resource = { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces' };
export const nodes: Resource<ClusterNode> = { apiVersion: 'v1', kind: 'Node', plural: 'nodes' };

export type Query = Record<string, string | number | boolean | undefined>;

export interface Address {
  /** Absent or empty for all namespaces, and for a kind that has none. */
  namespace?: string;
  name?: string;
  subresource?: string;
}

export function pathOf(resource: Resource, { namespace, name, subresource }: Address, query: Query = {}): string {
  const root = resource.apiVersion === 'v1' ? '/api/v1' : `/apis/${resource.apiVersion}`;
  const scope = !namespace ? '' : `/namespaces${segment(namespace)}`;
  let search = '';
  for (const [key, value] of Object.entries(query))
    if (value !== undefined) search += `${search ? '&' : '?'}${key}=${encodeURIComponent(value)}`;
  return `${root}${scope}/${resource.plural}${segment(name)}${segment(subresource)}${search}`;
}

function segment(text: string | undefined): string {
  return text === undefined ? '' : `/${encodeURIComponent(text)}`;
}

/** One RBAC rule with its use. The shipped roles and their table in the docs are generated from these. */
export interface Permission {
  group: string;
  resource: string;
  verbs: string[];
  why: string;
}

export function allow(
  { apiVersion, plural }: Resource,
  verbs: string[],
  why: string,
  subresource?: string,
): Permission {
  const group = apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
  return { group, resource: subresource ? `${plural}/${subresource}` : plural, verbs, why };
}
