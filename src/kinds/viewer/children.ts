import { runViewers, type RunViewer } from '../../api/kinds.js';
import { childName, soleOwner } from '../../controller/children.js';
import type { Deployment, Manifest } from '../../kube/objects.js';
import { withHelperMetadata, type HelperMetadata } from '../../workload/helper-job.js';
import type { PodTemplate } from '../../workload/pod.js';
import { pinned, type Placement } from './placement.js';
import { digestOf, PORT, VIEWER_UID_LABEL, viewerLabels } from './spec.js';

/** The API server fills a template with defaults, so these two stand for it when we compare. */
const TEMPLATE_DIGEST = 'projectrun.dev/template-digest';
const PINNED_TO = 'projectrun.dev/pinned-to';

export interface DeploymentManifest extends Manifest {
  spec: { replicas: number; template: PodTemplate; [field: string]: unknown };
}

function metadataOf(viewer: RunViewer, given: HelperMetadata): Manifest['metadata'] {
  const { namespace } = viewer.metadata;
  const ownerReferences = [soleOwner(runViewers, viewer)];
  return withHelperMetadata(
    { name: childName(viewer), namespace, labels: viewerLabels(viewer), ownerReferences },
    given,
  );
}

function selectorOf({ metadata }: RunViewer): Record<string, string> {
  return { [VIEWER_UID_LABEL]: metadata.uid };
}

/** TensorBoard has no login, so only its own namespace may connect. */
export function networkPolicyOf(viewer: RunViewer, given: HelperMetadata): Manifest {
  const ingress = [{ from: [{ podSelector: {} }] }];
  return {
    metadata: metadataOf(viewer, given),
    spec: { podSelector: { matchLabels: selectorOf(viewer) }, policyTypes: ['Ingress'], ingress },
  };
}

export function serviceOf(viewer: RunViewer, given: HelperMetadata): Manifest {
  const ports = [{ name: 'http', port: PORT, targetPort: PORT }];
  return { metadata: metadataOf(viewer, given), spec: { type: 'ClusterIP', selector: selectorOf(viewer), ports } };
}

export function deploymentOf(
  viewer: RunViewer,
  template: PodTemplate,
  placement: Placement,
  replicas: number,
  given: HelperMetadata,
): DeploymentManifest {
  const metadata = metadataOf(viewer, given);
  const annotations = {
    ...metadata.annotations,
    [TEMPLATE_DIGEST]: digestOf(template),
    [PINNED_TO]: placement.node ?? '',
  };
  return {
    metadata: { ...metadata, annotations },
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
