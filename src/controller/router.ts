import type { Caches, Change } from '../kube/cache.js';
import { sameJson, type KubeObject, type OwnerReference, type Ref } from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';
import type { Priority } from './backlog.js';
import { watchesOf, type Affected, type Cleanup, type Kind } from './kind.js';

/** Owner references can form a cycle. Ours are at most four deep: Kueue's Workload, pod, ReplicaSet, Deployment, owner. */
const DEEPEST_OWNER = 4;

/**
 * Past a few siblings, their changes are gathered for a time that grows with their number, so that each change costs
 * about the same. The Job controller gathers those of its pods too, for a second.
 */
const GATHER = { fromSiblings: 16, msPerSibling: 2, longestMs: 1_000, longestWhenUrgentMs: 100 };

/** A key to add to the work queue. */
export interface QueueItem {
  key: string;
  priority: Priority;
  withinMs: number;
}

/** Neither a kind nor a name can hold a slash. */
export function keyOf({ kind }: Resource, { namespace, name }: Ref): string {
  return `${namespace}/${name}/${kind}`;
}

export function parseKey(key: string): Ref & { kind: string } {
  const [namespace = '', name = '', kind = ''] = key.split('/');
  return { namespace, name, kind };
}

/** Turns changes of objects into keys to reconcile. */
export class Router {
  /** By the kind of a resource, the kinds that declare a watch of it. */
  private readonly watchers = new Map<string, Kind[]>();
  readonly cleanups: Cleanup[];

  constructor(
    private readonly kinds: Kind[],
    private readonly caches: Caches,
  ) {
    this.cleanups = kinds.flatMap((kind) => kind.cleanups ?? []);
    for (const kind of kinds) {
      for (const watched of new Set(watchesOf(kind).map(({ resource }) => resource.kind)))
        this.watchers.set(watched, [...(this.watchers.get(watched) ?? []), kind]);
    }
  }

  watchersOf({ kind }: Resource): Kind[] {
    return this.watchers.get(kind) ?? [];
  }

  /** A deleted object gets a key too, which clears its timers. */
  itemsFor(change: Change): QueueItem[] {
    const { resource, object, before, gone } = change;
    const items = new Map<KubeObject, QueueItem>();
    const add = (kind: Kind, affected: Affected): void => {
      if (!items.has(affected.object)) items.set(affected.object, itemOf(kind, affected, false));
    };
    const addOwners = ({ metadata }: KubeObject, references: OwnerReference[], depth: number): void => {
      for (const reference of references) {
        const owner = this.caches.resolve(metadata.namespace, reference);
        // An owner of a registered kind sums up its children in its status, so its own owners are not woken.
        const kind = this.kinds.find((each) => each.resource.kind === reference.kind);
        if (owner && kind) add(kind, { object: owner });
        else if (owner && depth > 1) addOwners(owner, owner.metadata.ownerReferences ?? [], depth - 1);
      }
    };

    for (const kind of this.watchersOf(resource)) {
      if (kind.resource === resource) add(kind, { object });
      for (const affected of kind.affectedBy?.(change, this.caches) ?? []) add(kind, affected);
    }
    addOwners(object, ownersToWake(object, gone ? undefined : before), DEEPEST_OWNER);
    return [...items.values(), ...this.cleanups.flatMap((cleanup) => this.cleanupItems(cleanup, change))];
  }

  /** Everything, as a new leader must reconcile it. */
  *allItems(): Generator<QueueItem> {
    for (const kind of this.kinds) {
      for (const object of this.caches.all(kind.resource)) yield itemOf(kind, { object }, true);
    }
    for (const cleanup of this.cleanups) {
      const { resource } = cleanup;
      for (const object of this.caches.all(resource))
        yield* this.cleanupItems(cleanup, { resource, object, gone: false });
    }
  }

  private cleanupItems(cleanup: Cleanup, change: Change): QueueItem[] {
    return cleanup
      .affectedBy(change, this.caches)
      .map(({ metadata }) => ({ key: keyOf(cleanup.resource, metadata), priority: 'normal', withinMs: 0 }));
  }
}

function itemOf(kind: Kind, { object, siblings = 0 }: Affected, isResync: boolean): QueueItem {
  const priority = kind.priority?.(object, isResync) ?? 'normal';
  const longestMs = priority === 'urgent' ? GATHER.longestWhenUrgentMs : GATHER.longestMs;
  const withinMs = siblings > GATHER.fromSiblings ? Math.min(siblings * GATHER.msPerSibling, longestMs) : 0;
  return { key: keyOf(kind.resource, object.metadata), priority, withinMs };
}

/** If only the owners of a shared child have changed, those that stay are not woken. */
function ownersToWake(object: KubeObject, before: KubeObject | undefined): OwnerReference[] {
  const [owners, former] = [object.metadata.ownerReferences ?? [], before?.metadata.ownerReferences ?? []];
  if (!before || Math.max(owners.length, former.length) < 2) return owners;
  const missingFrom = (list: OwnerReference[], candidates: OwnerReference[]): OwnerReference[] => {
    const uids = new Set(list.map(({ uid }) => uid));
    return candidates.filter(({ uid }) => !uids.has(uid));
  };
  const moved = [...missingFrom(former, owners), ...missingFrom(owners, former)];
  const state = ({ metadata: { labels, deletionTimestamp }, ...rest }: KubeObject): unknown => [
    labels,
    deletionTimestamp,
    { ...rest, apiVersion: undefined, kind: undefined },
  ];
  return moved.length > 0 && sameJson(state(object), state(before)) ? moved : owners;
}
