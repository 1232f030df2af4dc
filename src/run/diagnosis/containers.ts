import type { Container, ContainerStatus, Pod } from '../../kube/objects.js';

type PodStatus = NonNullable<Pod['status']>;
export type Termination = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>;

/** A container of a pod, with its spec and status side by side. */
export interface ContainerView {
  /** A `sidecar` is an init container that keeps running, and that Kubernetes stops when the others have ended. */
  kind: 'init container' | 'sidecar' | 'container';
  /** How messages name it: `init container "fetch"`. */
  label: string;
  spec: Container;
  status: ContainerStatus;
}

/** The containers that the kubelet has reported on, in the order in which it starts them. */
export function containersOf(pod: Pod): ContainerView[] {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const view = (spec: Container, kind: ContainerView['kind']): ContainerView[] => {
    const status = statuses.find(({ name }) => name === spec.name);
    return status ? [{ kind, label: `${kind} "${spec.name}"`, spec, status }] : [];
  };
  return [
    ...(pod.spec.initContainers ?? []).flatMap((spec) =>
      view(spec, spec.restartPolicy === 'Always' ? 'sidecar' : 'init container'),
    ),
    ...pod.spec.containers.flatMap((spec) => view(spec, 'container')),
  ];
}

export function podCondition(pod: Pod, type: string): NonNullable<PodStatus['conditions']>[number] | undefined {
  return pod.status?.conditions?.find((condition) => condition.type === type);
}

/** Neither ended nor being deleted. */
export function isActive(pod: Pod): boolean {
  const phase = pod.status?.phase;
  return phase !== 'Succeeded' && phase !== 'Failed' && !pod.metadata.deletionTimestamp;
}

export function isReady(pod: Pod): boolean {
  return podCondition(pod, 'Ready')?.status === 'True';
}

/** Times are in whole seconds, so names settle a tie. */
export function newestFirst(pods: readonly Pod[]): Pod[] {
  return pods.toSorted(
    ({ metadata: a }, { metadata: b }) =>
      millis(b.creationTimestamp) - millis(a.creationTimestamp) || (a.name < b.name ? -1 : 1),
  );
}

/** Milliseconds since the epoch; a missing time is long ago. */
export function millis(time: string | undefined): number {
  return time ? Date.parse(time) : 0;
}
