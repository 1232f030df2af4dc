import { runViewers } from '../api/kinds.js';
import type { RunViewer } from '../api/viewer.js';
import type { Deployment, Manifest } from '../kube/objects.js';
import { childName, soleOwner } from '../run/children.js';
import type { PodTemplate } from '../run/draft.js';
import { digestOf, PORT, VIEWER_UID_LABEL, viewerLabels } from './names.js';
import { pinned, type Placement } from './placement.js';

/** The API server fills a template with defaults, so these two stand for it when we compare. */
const TEMPLATE_DIGEST = 'projectrun.dev/template-digest';
const PINNED_TO = 'projectrun.dev/pinned-to';

export interface DeploymentManifest extends Manifest {
  spec: { replicas: number; template: PodTemplate; [field: string]: unknown };
}

function metadataOf(viewer: RunViewer): Manifest['metadata'] {
  const { namespace } = viewer.metadata;
  return {
    name: childName(viewer),
    namespace,
    labels: viewerLabels(viewer),
    ownerReferences: [soleOwner(runViewers, viewer)],
  };
}

function selectorOf({ metadata }: RunViewer): Record<string, string> {
  return { [VIEWER_UID_LABEL]: metadata.uid };
}

/** TensorBoard has no login, so only its own namespace may connect. */
export function networkPolicyOf(viewer: RunViewer): Manifest {
  const ingress = [{ from: [{ podSelector: {} }] }];
  return {
    metadata: metadataOf(viewer),
    spec: { podSelector: { matchLabels: selectorOf(viewer) }, policyTypes: ['Ingress'], ingress },
  };
}

export function serviceOf(viewer: RunViewer): Manifest {
  const ports = [{ name: 'http', port: PORT, targetPort: PORT }];
  return { metadata: metadataOf(viewer), spec: { type: 'ClusterIP', selector: selectorOf(viewer), ports } };
}

export function deploymentOf(
  viewer: RunViewer,
  template: PodTemplate,
  placement: Placement,
  replicas: number,
): DeploymentManifest {
  const annotations = { [TEMPLATE_DIGEST]: digestOf(template), [PINNED_TO]: placement.node ?? '' };
  return {
    metadata: { ...metadataOf(viewer), annotations },
    spec: {
      replicas,
      // Two pods at once could not both have a ReadWriteOnce claim.
      strategy: { type: 'Recreate' },
      revisionHistoryLimit: 0,
      selector: { matchLabels: selectorOf(viewer) },
      template: { ...template, spec: pinned(template.spec, placement) },
    },
  };
}

export function pinOf(deployment: Deployment | undefined): string | undefined {
  return deployment?.metadata.annotations?.[PINNED_TO];
}

export function isUpToDate(deployment: Deployment, wanted: DeploymentManifest): boolean {
  const isSame = (key: string): boolean =>
    deployment.metadata.annotations?.[key] === wanted.metadata.annotations?.[key];
  return deployment.spec?.replicas === wanted.spec.replicas && isSame(TEMPLATE_DIGEST) && isSame(PINNED_TO);
}
