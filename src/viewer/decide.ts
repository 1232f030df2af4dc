import { InvalidSpec } from '../api/invalid-spec.js';
import type { RunViewer } from '../api/viewer.js';
import { create, update, type Action } from '../kube/actions.js';
import type { Cache } from '../kube/cache.js';
import type { PatchOperation } from '../kube/client.js';
import { claimKey, type Deployment, type Manifest } from '../kube/objects.js';
import { deployments, networkPolicies, pods, services, type Resource } from '../kube/resources.js';
import { deploymentOf, isUpToDate, networkPolicyOf, pinOf, serviceOf, type DeploymentManifest } from './children.js';
import { placeViewer, type Placement } from './placement.js';
import { viewerPod } from './pod.js';
import { isOwnedByRuns } from './sharing.js';
import { expired, expiryOf, standingOf, waitingFor, type Standing } from './status.js';
import { claimOf, claims, replicaSets } from './watches.js';

export interface Decision {
  standing: Standing;
  actions: Action[];
}

/** What a viewer's children lack, and how it stands meanwhile. */
export function decide(viewer: RunViewer, cache: Cache, defaultImage: string, now: number): Decision {
  const { uid } = viewer.metadata;
  const [deployment] = cache.ownedBy(deployments, uid);
  const placement = placementOf(viewer, cache, deployment);
  const hasExpired = now >= (expiryOf(viewer) ?? Infinity);
  const idle = hasExpired ? expired(viewer) : placement.hold && waitingFor(placement.hold);
  // Only the count changes, so that a viewer goes down even if its spec has become invalid.
  if (idle && deployment) {
    return {
      standing: idle,
      actions: deployment.spec?.replicas === 0 ? [] : [update(deployments, deployment, { spec: { replicas: 0 } })],
    };
  }

  let wanted: DeploymentManifest;
  try {
    wanted = deploymentOf(viewer, viewerPod(viewer, defaultImage), placement, idle ? 0 : 1);
  } catch (error) {
    if (!(error instanceof InvalidSpec)) throw error;
    return { standing: { phase: 'Failed', reason: 'InvalidSpec', message: error.message }, actions: [] };
  }
  const ensure = (resource: Resource, manifest: Manifest): Action[] =>
    cache.ownedBy(resource, uid).length > 0 ? [] : [create(resource, manifest)];
  // The policy comes first: no pod may be up without it.
  const actions = [
    ...ensure(networkPolicies, networkPolicyOf(viewer)),
    ...ensure(services, serviceOf(viewer)),
    ...ensure(deployments, wanted),
    ...(deployment && !isUpToDate(deployment, wanted) ? [redeploy(deployment, wanted)] : []),
  ];
  const sets = deployment && actions.length === 0 ? cache.ownedBy(replicaSets, deployment.metadata.uid) : [];
  const own = sets.flatMap(({ metadata }) => cache.ownedBy(pods, metadata.uid));
  return { standing: idle ?? standingOf(deployment, own, cache.warningOf), actions };
}

function placementOf(viewer: RunViewer, cache: Cache, deployment: Deployment | undefined): Placement {
  const { namespace, uid } = viewer.metadata;
  const name = claimOf(viewer);
  const claim = name && cache.get(claims, { namespace, name });
  if (!claim) return {};
  const users = cache.ownedBy(pods, claimKey(namespace, name));
  return placeViewer({ claim, users, viewerUid: uid, forRuns: isOwnedByRuns(viewer), pinnedTo: pinOf(deployment) });
}

/** A JSON patch, since a merge would keep the fields that have left the template. */
function redeploy(deployment: Deployment, { metadata, spec }: DeploymentManifest): Action {
  const { resourceVersion, annotations } = deployment.metadata;
  const set = (path: string, value: unknown): PatchOperation => ({ op: 'add', path, value });
  const patch = [
    set('/metadata/resourceVersion', resourceVersion),
    set('/metadata/annotations', { ...annotations, ...metadata.annotations }),
    set('/spec/replicas', spec.replicas),
    set('/spec/template', spec.template),
  ];
  return { verb: 'patch', resource: deployments, object: deployment, patch, strict: true };
}
