import { projectRuns, type Kind } from '../api/kinds.js';
import { nameAsLabel, ROLE_LABEL, RUN_LABEL, RUN_UID_LABEL, shortHash } from '../api/labels.js';
import { dropOwner, remove, type Action } from '../kube/actions.js';
import type { Watch } from '../kube/cache.js';
import type { Propagation } from '../kube/client.js';
import type { KubeObject, Manifest, OwnerReference } from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';

export type Role = 'main' | 'prepare' | 'worker';

/**
 * A fixed name, from the owner's name and UID, that suits a Job, a Service and a host: 63 characters at most, no
 * dot, no leading digit. Without a suffix it is the main Job's, and leaves 14 characters for its pods.
 */
export function childName({ metadata }: KubeObject, suffix = ''): string {
  const tail = `-${shortHash(metadata.uid)}${suffix && `-${suffix}`}`;
  const stem = metadata.name.replaceAll('.', '-').replace(/^(?=\d)/, 'r');
  return stem.slice(0, Math.min(40, 63 - tail.length)).replace(/-+$/, '') + tail;
}

export function childLabels({ metadata }: KubeObject, role: Role): Record<string, string> {
  return { [RUN_LABEL]: nameAsLabel(metadata.name), [RUN_UID_LABEL]: metadata.uid, [ROLE_LABEL]: role };
}

/** An owner among others, for a child that several share. */
export function sharedOwner({ apiVersion, kind }: Kind<unknown>, { metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid };
}

/** Both ways out hold only if nobody has joined or left meanwhile, so exactly the last owner deletes a shared child. */
export function disown(resource: Resource, child: KubeObject, owner: KubeObject, propagation?: Propagation): Action[] {
  const { uid } = owner.metadata;
  if (child.metadata.ownerReferences?.some((other) => other.uid !== uid)) return [dropOwner(resource, child, uid)];
  return remove(resource, child, propagation).map((action) => ({ ...action, ifUnchanged: true }));
}

export function soleOwner(kind: Kind<unknown>, owner: KubeObject): OwnerReference {
  return { ...sharedOwner(kind, owner), controller: true, blockOwnerDeletion: true };
}

export function childMetadata(run: KubeObject, role: Role, suffix?: string): Manifest['metadata'] & { name: string } {
  return {
    name: childName(run, suffix),
    namespace: run.metadata.namespace,
    labels: childLabels(run, role),
    ownerReferences: [soleOwner(projectRuns, run)],
  };
}

/** Watches only the objects that we made. */
export function watchChildren<T extends KubeObject>(resource: Resource<T>, trim?: Watch<T>['trim']): Watch<T> {
  return { resource, query: { labelSelector: ROLE_LABEL }, trim };
}
