import type { Container, ContainerStatus, EnvVar, JobSpec, Manifest, Pod, PodSpec } from '../kube/objects.js';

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

/**
 * Merges by name, and `overrides` win. `$(VAR)` sees only earlier variables, so an override takes the place of its
 * original, unless it uses a variable that comes later. One that uses its own name extends the original.
 */
export function mergeEnv<T extends EnvVar>(base: T[] = [], overrides: T[] = []): T[] {
  const uses = ({ value }: T, name: string): boolean => value?.includes(`$(${name})`) ?? false;
  const byName = new Map(overrides.map((variable) => [variable.name, variable]));
  const known = [...base, ...overrides].map(({ name }) => name);
  const merged: T[] = [];
  base.forEach((variable, index) => {
    const override = byName.get(variable.name);
    if (!override || uses(override, variable.name)) merged.push(variable);
    if (!override || base.findLastIndex(({ name }) => name === variable.name) > index) return;
    const isReady = known.every((name) => !uses(override, name) || merged.some((each) => each.name === name));
    if (isReady) merged.push(override);
  });
  const placed = new Set(merged);
  return [...merged, ...[...byName.values()].filter((variable) => !placed.has(variable))];
}

/** Keeps text as it is in `command`, `args` and `env`, where Kubernetes expands `$(VAR)` and turns `$$` into `$`. */
export function literal(text: string): string {
  return text.replaceAll('$', () => '$$');
}
