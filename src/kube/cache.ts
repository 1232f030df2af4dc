import type { KubeEvent, KubeObject, Ref } from './objects.js';
import type { Query, Resource } from './resources.js';

/** A resource to keep in the cache. */
export interface Watch<T extends KubeObject = KubeObject> {
  resource: Resource<T>;
  /** At most a `labelSelector` that is one key: the objects that have this label. */
  query?: Query;
  /** Drops the fields that nobody reads. Only `whole` still has `managedFields`. `before` is as cached. */
  trim?(object: T, whole: T, before?: T): T;
  /** Further keys for `ownedBy` to find an object under, beside its owners' UIDs. */
  alsoOwnedBy?(object: T): string[];
}

/** What the watches have seen, with our own writes. Reading it costs no request. Never change what it returns. */
export interface Cache {
  get<T extends KubeObject>(resource: Resource<T>, ref: Ref): T | undefined;
  /** The objects that name this UID as an owner. */
  ownedBy<T extends KubeObject>(resource: Resource<T>, uid: string): readonly T[];
  /** The latest Warning Event of a cached object. */
  warningOf: (uid: string) => KubeEvent | undefined;
}

/** Stands in where there is no cluster. */
export const emptyCache: Cache = { get: () => undefined, ownedBy: () => [], warningOf: () => undefined };
