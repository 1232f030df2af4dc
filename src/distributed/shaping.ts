import type { Container, PodSpec, Volume } from '../kube/objects.js';

/** Mounts a volume of ours, unless the user has put one of theirs at that path. */
export function mount(pod: PodSpec, container: Container, mountPath: string, volume: Volume): void {
  if (isMounted(container, mountPath)) return;
  pod.volumes = [...(pod.volumes ?? []), volume];
  container.volumeMounts = [...(container.volumeMounts ?? []), { name: volume.name, mountPath }];
}

export function isMounted(container: Container, path: string): boolean {
  return container.volumeMounts?.some(({ mountPath }) => mountPath === path || mountPath === `${path}/`) ?? false;
}

/** A container gets 64 MiB by default: too little for Ray's object store, NCCL or a DataLoader. */
export function mountSharedMemory(pod: PodSpec, container: Container): void {
  if (pod.hostIPC) return;
  mount(pod, container, '/dev/shm', { name: 'projectrun-shm', emptyDir: { medium: 'Memory' } });
}

/** Sets fields that a feature cannot leave to the template, and returns a warning for each that had another value. */
export function impose<T extends object>(target: T, values: Partial<T>, path: string, why: string): string[] {
  const overruled = (Object.keys(values) as (keyof T & string)[]).filter(
    (key) => target[key] !== undefined && target[key] !== values[key],
  );
  Object.assign(target, values);
  return overruled.map((key) => `${path}.${key} is not applied: ${why}`);
}
