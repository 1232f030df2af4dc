import type { RaySpec } from '../../api/distributed.js';
import { millisecondsOf } from '../../api/values.js';
import type { KubeObject } from '../../kube/objects.js';
import { configMaps, pathOf, serviceAccounts, type Resource } from '../../kube/resources.js';
import { childMetadata, childName } from '../../run/children.js';
import type { Draft } from '../../run/draft.js';
import type { RunView } from '../../run/feature.js';
import type { Companion } from '../companions.js';
import { mount } from '../shaping.js';
import { exchangeMetadata } from './exchange.js';
import { offerOf, SCRATCH } from './node.js';
import provider from './provider.py?raw';
import { groupTemplate } from './worker.js';

/** What Ray's autoscaler needs on the head: our node provider, its configuration, and the right to one ConfigMap. */

const RBAC = 'rbac.authorization.k8s.io';
export const roles: Resource = { apiVersion: `${RBAC}/v1`, kind: 'Role', plural: 'roles' };
export const roleBindings: Resource = { apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', plural: 'rolebindings' };

const SUFFIX = 'autoscaler';
const MOUNT = '/etc/projectrun/ray';
/** A copy, into which the provider writes the bounds as they change. */
const CONFIG = `${SCRATCH}/autoscaling.json`;
/** No group can have this name. */
const HEAD_TYPE = 'ray.head';

export function withAutoscaler(rayStart: string): string {
  return `cat ${MOUNT}/autoscaling.json >${CONFIG}
PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}${MOUNT}" RAY_enable_autoscaler_v2=0 ${rayStart} --autoscaling-config=${CONFIG}`;
}

export function mountAutoscaler(draft: Draft, run: KubeObject): void {
  draft.pod.serviceAccountName = namedAccount(draft) ?? childName(run, SUFFIX);
  // A token of its own, since the template may have turned the usual one off.
  const sources = [
    { configMap: { name: childName(run, SUFFIX) } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    { serviceAccountToken: { path: 'token' } },
  ];
  mount(draft.pod, draft.main, MOUNT, { name: 'projectrun-ray-autoscaler', projected: { sources } });
}

export function autoscalerOf(view: RunView, ray: RaySpec): Companion[] {
  const metadata = childMetadata(view.run, 'main', SUFFIX);
  const { name, namespace } = metadata;
  const resourceNames = [exchangeMetadata(view.run).name];
  const rules = [{ apiGroups: [''], resources: ['configmaps'], resourceNames, verbs: ['get', 'patch'] }];
  const binding = (): Record<string, unknown> => ({
    roleRef: { apiGroup: RBAC, kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', namespace, name: namedAccount(view.draft()) ?? name }],
  });
  // Code and configuration are kept apart from the ConfigMap that the head's service account can write.
  const files = (): Record<string, unknown> => ({
    immutable: true,
    data: { 'projectrun_provider.py': provider, 'autoscaling.json': JSON.stringify(configOf(view, ray)) },
  });
  return [
    { resource: configMaps, metadata, body: files },
    { resource: serviceAccounts, metadata, body: () => ({}) },
    { resource: roles, metadata, body: () => ({ rules }) },
    { resource: roleBindings, metadata, body: binding },
  ];
}

function namedAccount({ pod }: Draft): string | undefined {
  return [pod.serviceAccountName, pod.serviceAccount].find(Boolean);
}

function configOf(view: RunView, { head, workerGroups = [], idleTimeout = '60s' }: RaySpec): object {
  const draft = view.draft();
  // Where resources name no CPU, Ray learns the real number from the first node.
  const nodeType = (offer: object): object => ({ node_config: {}, max_workers: 0, resources: { CPU: 1, ...offer } });
  const groups = workerGroups.map((group): [string, object] => [
    group.name,
    nodeType(offerOf(groupTemplate(draft, group).main, group, group.name)),
  ]);
  return {
    cluster_name: 'projectrun',
    provider: {
      type: 'external',
      module: 'projectrun_provider.Provider',
      disable_node_updaters: true,
      disable_launch_config_check: true,
      foreground_node_launch: true,
      worker_liveness_check: false,
      config_map: pathOf(configMaps, exchangeMetadata(view.run)),
      config_file: CONFIG,
      credentials: MOUNT,
      head_type: HEAD_TYPE,
    },
    head_node_type: HEAD_TYPE,
    available_node_types: { [HEAD_TYPE]: nodeType(offerOf(draft.main, head)), ...Object.fromEntries(groups) },
    max_workers: 0,
    idle_timeout_minutes: millisecondsOf(idleTimeout) / 60_000,
    upscaling_speed: 1000,
    // For machines reached by SSH, but read in any case.
    auth: {},
    file_mounts: {},
    cluster_synced_files: [],
    worker_setup_commands: [],
    worker_start_ray_commands: [],
  };
}
