import * as z from 'zod';
import type { RaySpec } from '../../api/distributed.js';
import { millisecondsOf } from '../../api/values.js';
import { childName } from '../../controller/children.js';
import { childMetadata, type Dependent } from '../../kinds/run/children.js';
import type { RunState } from '../../kinds/run/feature.js';
import { update, type Action } from '../../kube/actions.js';
import { isOwnedBy, type ConfigMap, type KubeObject } from '../../kube/objects.js';
import { configMaps, pathOf, serviceAccounts, type Resource } from '../../kube/resources.js';
import { mount, type Draft } from '../../workload/pod.js';
import type { Group } from './group.js';
import { offerOf, SCRATCH } from './node.js';
import provider from './provider.py?raw';
import { boundsOf } from './roster.js';
import { groupTemplate } from './worker.js';

// What Ray's autoscaler needs on the head: our node provider, its configuration, and the right to one ConfigMap.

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

export function autoscalerOf(state: RunState, ray: RaySpec): Dependent[] {
  const metadata = childMetadata(state.run, 'main', SUFFIX);
  const { name, namespace } = metadata;
  const resourceNames = [exchangeMetadata(state.run).name];
  const rules = [{ apiGroups: [''], resources: ['configmaps'], resourceNames, verbs: ['get', 'patch'] }];
  const binding = (): Record<string, unknown> => ({
    roleRef: { apiGroup: RBAC, kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', namespace, name: namedAccount(state.draft()) ?? name }],
  });
  // Code and configuration are kept apart from the ConfigMap that the head's service account can write.
  const files = (): Record<string, unknown> => ({
    immutable: true,
    data: { 'projectrun_provider.py': provider, 'autoscaling.json': JSON.stringify(configOf(state, ray)) },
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

function configOf(state: RunState, { head, workerGroups = [], idleTimeout = '60s' }: RaySpec): object {
  const draft = state.draft();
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
      config_map: pathOf(configMaps, exchangeMetadata(state.run)),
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

// The operator's side of the ConfigMap that provider.py describes. The user's code can write anything there.

const request = z.object({
  sequence: z.int32().min(0),
  replicas: z.record(z.string(), z.int()),
  workersToDelete: z.array(z.string()),
});

export type ScaleRequest = z.infer<typeof request>;

interface Exchange {
  dependent: Dependent;
  /** A request that status has yet to acknowledge. */
  request?: ScaleRequest;
  actions: Action[];
  warnings: string[];
}

function exchangeMetadata(run: KubeObject): Dependent['metadata'] {
  return childMetadata(run, 'main', 'scale');
}

/** Publishes only what status has stored, so that a request is acknowledged together with its effect. */
export function exchangeOf({ run, status, cache, stage }: RunState, groups: Group[]): Exchange {
  const metadata = exchangeMetadata(run);
  const acknowledged = status.ray?.acknowledged ?? 0;
  const state = JSON.stringify({ acknowledged, groups: Object.fromEntries(groups.map(published)) });
  const dependent = { resource: configMaps, metadata, body: () => ({ data: { state } }) };
  const stored = cache.get(configMaps, metadata);
  if (stage !== 'active' || !stored || !isOwnedBy(stored, run.metadata.uid)) {
    return { dependent, actions: [], warnings: [] };
  }

  const actions = stored.data?.state === state ? [] : [update(configMaps, stored, { data: { state } })];
  try {
    const latest = requestIn(stored);
    return { dependent, actions, warnings: [], request: latest && latest.sequence > acknowledged ? latest : undefined };
  } catch {
    return { dependent, actions, warnings: [`the request in ConfigMap "${metadata.name}" is malformed, and ignored`] };
  }
}

function requestIn({ data }: ConfigMap): ScaleRequest | undefined {
  return data?.request === undefined ? undefined : request.parse(JSON.parse(data.request));
}

/** Workers whose pods are yet to be made are listed too, or Ray would ask for them again. */
function published({ spec, roster, nameOf, workers }: Group): [string, object] {
  const addresses = roster.members.map((index): [string, string | null] => {
    const worker = workers.get(index);
    return [nameOf(index), (worker?.state === 'Running' ? worker.pod.status?.podIP : undefined) ?? null];
  });
  return [spec.name, { ...boundsOf(spec), workers: Object.fromEntries(addresses) }];
}
