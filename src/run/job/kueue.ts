import type { Metadata } from '../../kube/objects.js';

const PREFIX = 'kueue.x-k8s.io/';

export function kueueLabels({ labels = {} }: Partial<Metadata>): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => key.startsWith(PREFIX)));
}

/** The queue of a Job that Kueue manages. Whether such a Job is suspended is Kueue's alone to decide. */
export function kueueQueue({ labels }: Partial<Metadata>): string | undefined {
  return labels?.[`${PREFIX}queue-name`];
}
