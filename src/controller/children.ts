import { ROLE_LABEL, shortHash } from '../api/labels.js';
import { dropOwner, remove, type Action } from '../kube/actions.js';
import type { Watch } from '../kube/cache.js';
import type { Propagation } from '../kube/client.js';
import type { KubeObject, OwnerReference } from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';

/**
 * A fixed name, from the owner's name and UID, that suits a Job, a Service and a host: 63 characters at most, no
 * dot, no leading digit. Without a suffix it leaves 14 characters for the names of pods.
 */
export function childName({ metadata }: KubeObject, suffix = ''): string {
  const tail = `-${shortHash(metadata.uid)}${suffix && `-${suffix}`}`;
  const stem = metadata.name.replaceAll('.', '-').replace(/^(?=\d)/, 'r');
  return stem.slice(0, Math.min(40, 63 - tail.length)).replace(/-+$/, '') + tail;
}

/** The start of its children's names, for an owner whose own name may leave them no room. */
export function stemOf(name: string, longest: number): string {
  return name.length <= longest ? name : `${name.slice(0, longest - 9).replace(/[.-]+$/, '')}-${shortHash(name)}`;
}

/** An owner among others, for a child that several share. */
export function sharedOwner({ apiVersion, kind }: Resource, { metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid };
}

/** Takes an owner off a shared child, and the last one deletes it. Both fail if the owners have changed meanwhile. */
export function disown(resource: Resource, child: KubeObject, owner: KubeObject, propagation?: Propagation): Action[] {
  const { uid } = owner.metadata;
  if (child.metadata.ownerReferences?.some((other) => other.uid !== uid)) return [dropOwner(resource, child, uid)];
  return remove(resource, child, propagation).map((action) => ({ ...action, ifUnchanged: true }));
}

export function soleOwner(resource: Resource, owner: KubeObject): OwnerReference {
  return { ...sharedOwner(resource, owner), controller: true, blockOwnerDeletion: true };
}

/** Watches only the objects that we made. */
export function watchLabelled<T extends KubeObject>(resource: Resource<T>, trim?: Watch<T>['trim']): Watch<T> {
  return { resource, query: { labelSelector: ROLE_LABEL }, trim };
}
