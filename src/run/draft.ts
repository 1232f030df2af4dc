import type { Container, ContainerStatus, JobSpec, Manifest, Pod, PodSpec } from '../kube/objects.js';

export { mergeEnv } from './env.js';

export interface PodTemplate {
  metadata: { labels: Record<string, string>; annotations?: Record<string, string>; finalizers?: string[] };
  spec: PodSpec;
}

export interface JobManifest extends Manifest {
  metadata: Manifest['metadata'] & { name: string };
  spec: Omit<JobSpec, 'template'> & { template: PodTemplate };
}

/** The Job while it is being made: a private copy that each feature in turn may change. */
export interface Draft {
  job: JobManifest;
  /** The pod spec within `job`. */
  pod: PodSpec;
  /** The main container within `pod`. */
  main: Container;
  /** What the user wrote and we did not apply. Each begins with the field's path. */
  warnings: string[];
}

export const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

export function mainContainerOf(pod: {
  metadata?: { annotations?: Record<string, string> };
  spec: { containers: Container[] };
}): Container | undefined {
  const { containers } = pod.spec;
  const named = (name: string | undefined): Container | undefined => containers.find((each) => each.name === name);
  const chosen = pod.metadata?.annotations?.[DEFAULT_CONTAINER];
  return (chosen === undefined ? undefined : named(chosen)) ?? named('main') ?? containers[0];
}

export function mainNameOf(pod: Pod): string {
  return mainContainerOf(pod)?.name ?? '';
}

export function mainStatusOf(pod: Pod): ContainerStatus | undefined {
  const main = mainNameOf(pod);
  return pod.status?.containerStatuses?.find(({ name }) => name === main);
}

/** Keeps text as it is in `command`, `args` and `env`, where Kubernetes expands `$(VAR)` and turns `$$` into `$`. */
export function literal(text: string): string {
  return text.replaceAll('$', () => '$$');
}
