import { RECORD_FINALIZER } from '../api/labels.js';
import { remove, removeFinalizer, type Action } from '../kube/actions.js';
import type { Cache } from '../kube/cache.js';
import {
  hasFinalizer,
  isDeleting,
  isOwnedBy,
  type KubeObject,
  type Manifest,
  type OwnerReference,
  type Ref,
} from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';
import type { Cleanup } from './kind.js';

// For a child that must never be made twice, whatever crashes or is lost:
//
// 1. The owner stores its intent, from which the child's name follows.
// 2. `createOnce` confirms that the owner is current, and creates the child with a finalizer.
// 3. The owner stores the child's UID, when `findChild` calls it `unrecorded`.
// 4. `releaseChild` takes the finalizer off. An owner that must see how the child ends does that later.
//
// The child cannot disappear before its UID is stored. So one that is missing was either never made, or is known to be lost.

export interface Child<T extends KubeObject> {
  /** `unrecorded`: it exists, and the owner has yet to store its UID. `lost`: its UID is stored, and it is gone. */
  state: 'absent' | 'unrecorded' | 'present' | 'lost';
  /** Set when `unrecorded` or `present`. */
  object?: T;
  /** An object under the child's name that the owner must not have: a former leader created it late. */
  stray?: T;
  /** The owner is being deleted with `--cascade=orphan`, which has taken the child away from it. */
  isOrphaned?: boolean;
}

/** What the owner has stored about a child. */
export interface ChildRecord {
  name: string;
  uid?: string;
  /** False once the owner has given up on making it. */
  isWanted: boolean;
}

/** A child is known by UIDs, since anyone can copy a name or a label. */
export function findChild<T extends KubeObject>(
  resource: Resource<T>,
  owner: KubeObject,
  { name, uid, isWanted }: ChildRecord,
  cache: Cache,
): Child<T> {
  const missing = uid === undefined ? 'absent' : 'lost';
  const object = cache.get(resource, { namespace: owner.metadata.namespace, name });
  if (!object) return { state: missing };
  const isOwned = isOwnedBy(object, owner.metadata.uid);
  if (!isOwned && isDeleting(owner)) return { state: missing, isOrphaned: true };
  if (object.metadata.uid === uid) return { state: 'present', object };
  if (uid === undefined && isOwned && isWanted) return { state: 'unrecorded', object };
  return { state: missing, stray: isOwned ? object : undefined };
}

/** Use it only for a child that is `absent`. An owner that makes many at once leaves `owner` out, and confirms itself once. */
export function createOnce(
  resource: Resource,
  manifest: Manifest,
  owner?: { resource: Resource; object: KubeObject },
): Action {
  return { verb: 'create', resource, manifest: withRecordFinalizer(manifest), owner };
}

export function withRecordFinalizer<M extends Manifest>(manifest: M): M {
  return {
    ...manifest,
    metadata: { ...manifest.metadata, finalizers: [...(manifest.metadata.finalizers ?? []), RECORD_FINALIZER] },
  };
}

/** Takes the finalizer off a recorded child, and deletes a stray. */
export function releaseChild(resource: Resource, { state, object, stray }: Child<KubeObject>): Action[] {
  if (stray) return [...remove(resource, stray), ...removeFinalizer(resource, stray, RECORD_FINALIZER)];
  return object && state === 'present' ? removeFinalizer(resource, object, RECORD_FINALIZER) : [];
}

/** Releases the children whose owner was deleted before it could record them. */
export function abandonedChildren(resource: Resource, owners: Resource): Cleanup {
  const controllerOf = ({ metadata }: KubeObject): (OwnerReference & Ref) | undefined => {
    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    return owner && { ...owner, namespace: metadata.namespace };
  };
  const seemsAbandoned = (child: KubeObject, cache: Cache): boolean => {
    if (!hasFinalizer(child, RECORD_FINALIZER)) return false;
    const owner = controllerOf(child);
    // The child of another kind is left to that kind.
    return !owner || (owner.kind === owners.kind && cache.get(owners, owner)?.metadata.uid !== owner.uid);
  };
  return {
    resource,
    affectedBy({ resource: changed, object, gone }, cache) {
      if (changed === resource && !gone) return seemsAbandoned(object, cache) ? [object] : [];
      if (changed !== owners || !gone) return [];
      return cache.ownedBy(resource, object.metadata.uid).filter((child) => seemsAbandoned(child, cache));
    },
    async reconcile(ref, cluster) {
      const child = cluster.cache.get(resource, ref);
      if (!child || !seemsAbandoned(child, cluster.cache)) return;
      const owner = controllerOf(child);
      if (owner && (await cluster.refresh(owners, owner))?.metadata.uid === owner.uid) return;
      // A child with no owner was orphaned on purpose, and stays.
      const actions = [
        ...(owner ? remove(resource, child) : []),
        ...removeFinalizer(resource, child, RECORD_FINALIZER),
      ];
      for (const action of actions) await cluster.perform(action);
    },
  };
}
