import type { Ref } from '../kube/objects.js';

/** A key of the work queue. Neither a kind nor a name can hold a slash. */
export function keyOf(kind: string, { namespace, name }: Ref): string {
  return `${namespace}/${name}/${kind}`;
}

export function parseKey(key: string): Ref & { kind: string } {
  const [namespace = '', name = '', kind = ''] = key.split('/');
  return { namespace, name, kind };
}
