import { RUN_UID_LABEL } from '../../api/labels.js';
import type { KubeObject } from '../../kube/objects.js';
import { networkPolicies } from '../../kube/resources.js';
import { childMetadata, childName } from '../../run/children.js';
import { headlessService, type Companion } from '../companions.js';
import { GCS_PORT } from './node.js';

export function headAddress(run: KubeObject): string {
  return `${childName(run)}.${run.metadata.namespace}.svc:${GCS_PORT}`;
}

/** Ray's ports run code for whoever reaches them, so only the run's own pods may. */
export function networkOf(run: KubeObject): Companion[] {
  const podSelector = { matchLabels: { [RUN_UID_LABEL]: run.metadata.uid } };
  const spec = { podSelector, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector }] }] };
  return [
    { resource: networkPolicies, metadata: childMetadata(run, 'main'), body: () => ({ spec }) },
    headlessService(run, [
      { name: 'gcs', port: GCS_PORT },
      { name: 'dashboard', port: 8265 },
    ]),
  ];
}
