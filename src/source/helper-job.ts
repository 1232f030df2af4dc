import type { PodSpec } from '../kube/objects.js';
import type { Draft, JobManifest, PodTemplate } from '../run/draft.js';

/** The pod of a Job that prepares or builds: it takes the run's identity and network, and none of its size or place. */
export function helperPod({ pod }: Draft, labels: Record<string, string>): PodTemplate {
  const { serviceAccountName, imagePullSecrets, tolerations, hostAliases, dnsPolicy, dnsConfig } = pod;
  const spec: PodSpec = {
    serviceAccountName,
    imagePullSecrets,
    tolerations,
    hostAliases,
    dnsPolicy,
    dnsConfig,
    containers: [],
    restartPolicy: 'Never',
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 1,
  };
  return { metadata: { labels }, spec };
}

/** One attempt, but a pod that the cluster takes away is made again. */
export function helperJob(metadata: JobManifest['metadata'], template: PodTemplate): JobManifest {
  const disrupted = { action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] };
  return { metadata, spec: { backoffLimit: 0, podFailurePolicy: { rules: [disrupted] }, template } };
}

/** Of the run's volumes, those that its settings for the fetcher mount. */
export function volumesFor(mounts: { name: string }[] | undefined, { pod }: Draft): PodSpec['volumes'] {
  return pod.volumes?.filter(({ name }) => mounts?.some((mount) => mount.name === name));
}
