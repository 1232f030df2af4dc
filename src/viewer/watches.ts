import { InvalidSpec } from '../api/invalid-spec.js';
import { runViewers } from '../api/kinds.js';
import type { RunViewer } from '../api/viewer.js';
import type { Cache, Watch } from '../kube/cache.js';
import type { Change } from '../kube/caches.js';
import { claimKey, type KubeObject, type Pod } from '../kube/objects.js';
import { deployments, networkPolicies, pods, services, type Resource } from '../kube/resources.js';
import { watchChildren } from '../run/children.js';
import { parseLogdir } from './logdir.js';
import type { Claim } from './placement.js';

export const replicaSets: Resource = { apiVersion: 'apps/v1', kind: 'ReplicaSet', plural: 'replicasets' };
export const claims: Resource<Claim> = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
};

/** The claim that a viewer's logs are on, if any. */
export function claimOf({ spec }: RunViewer): string | undefined {
  try {
    const logdir = parseLogdir(spec.logdir);
    return logdir.kind === 'claim' ? logdir.claim : undefined;
  } catch (error) {
    if (error instanceof InvalidSpec) return undefined;
    throw error;
  }
}

const viewerWatch: Watch<RunViewer> = {
  resource: runViewers,
  alsoOwnedBy(viewer) {
    const claim = claimOf(viewer);
    return claim ? [claimKey(viewer.metadata.namespace, claim)] : [];
  },
};

/** Claims carry no label of ours, so all are kept, and little of each. */
const claimWatch: Watch<Claim> = {
  resource: claims,
  trim: ({ metadata, spec, status }) => ({
    metadata: { ...metadata, labels: undefined, annotations: undefined, ownerReferences: undefined },
    spec: { accessModes: spec.accessModes },
    status: { phase: status?.phase },
  }),
};

export const watches: Watch[] = [
  viewerWatch,
  claimWatch,
  watchChildren(deployments),
  watchChildren(replicaSets, ({ metadata }) => ({ metadata })),
  watchChildren(services),
  watchChildren(networkPolicies),
];

/** The viewers whose place may depend on a claim, or on a pod that mounts one. */
export function viewersTouchedBy({ resource, object }: Change, cache: Cache): readonly KubeObject[] {
  const on = (claim: string): readonly RunViewer[] =>
    cache.ownedBy(runViewers, claimKey(object.metadata.namespace, claim));
  if (resource === claims) return on(object.metadata.name);
  const volumes = resource === pods ? ((object as Pod).spec.volumes ?? []) : [];
  return volumes.flatMap(({ persistentVolumeClaim }) =>
    persistentVolumeClaim ? on(persistentVolumeClaim.claimName) : [],
  );
}
