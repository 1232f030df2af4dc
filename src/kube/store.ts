import { isNewer, type KubeObject, type Ref } from './objects.js';
import type { Sink } from './reflector.js';

export interface StoreOptions<T> {
  /** Drops, in place or by copy, the fields that nobody reads. */
  trim?: (object: T, before?: T) => T;
  /** Further keys to find an object under, beside its owners'. */
  index?: (object: T) => string[];
  /** `object` is the last state seen when `gone` is true. */
  onChange?: (object: T, gone: boolean, before?: T) => void;
}

const keyOf = ({ namespace, name }: Ref): string => `${namespace}/${name}`;

/** The objects that one watch has seen, together with our own writes that it has yet to report. */
export class Store<T extends KubeObject> implements Sink<T> {
  readonly synced: Promise<void>;
  /** How far the watch has got. Empty until the first list. */
  version = '';
  private readonly objects = new Map<string, T>();
  private readonly byOwner = new Map<string, Set<T>>();
  private absorbedDuringList?: Set<string>;
  private markSynced: () => void = () => undefined;

  constructor(private readonly options: StoreOptions<T> = {}) {
    this.synced = new Promise((resolve) => (this.markSynced = resolve));
  }

  get(ref: Ref): T | undefined {
    return this.objects.get(keyOf(ref));
  }

  ownedBy(uid: string): readonly T[] {
    return Array.from(this.byOwner.get(uid) ?? []);
  }

  countOwnedBy(uid: string): number {
    return this.byOwner.get(uid)?.size ?? 0;
  }

  values(): Iterable<T> {
    return this.objects.values();
  }

  /** Takes in a reply of the API server, so that the next reader sees our write. A reply older than the watch is ignored. */
  absorb(object: T): void {
    if (!isNewer(object.metadata.resourceVersion, this.version)) return;
    this.absorbedDuringList?.add(keyOf(object.metadata));
    this.put(object);
  }

  /** Notes that we deleted an object, until the watch tells more. */
  markDeleting({ metadata }: KubeObject, time: string): void {
    const known = this.get(metadata);
    if (known?.metadata.uid !== metadata.uid || known.metadata.deletionTimestamp) return;
    this.set({ ...known, metadata: { ...known.metadata, deletionTimestamp: time } }, known);
  }

  /** Keeps all of the metadata but `managedFields`: status is written with it, and a change would move a field's owner. */
  trim(object: T): T {
    // A second list would otherwise hold a second copy of everything until its last page.
    const known = this.get(object.metadata);
    if (
      known?.metadata.uid === object.metadata.uid &&
      known.metadata.resourceVersion === object.metadata.resourceVersion
    )
      return known;
    // Spelt out, so that all cached metadata has one shape: a rest pattern is slow, and this runs for every change.
    const { name, generateName, namespace, uid, resourceVersion, generation, creationTimestamp } = object.metadata;
    const { labels, annotations, ownerReferences, finalizers } = object.metadata;
    const { deletionTimestamp, deletionGracePeriodSeconds } = object.metadata;
    const metadata = {
      name,
      generateName,
      namespace,
      uid,
      resourceVersion,
      generation,
      creationTimestamp,
      labels,
      annotations,
      ownerReferences,
      finalizers,
      deletionTimestamp,
      deletionGracePeriodSeconds,
    };
    const trimmed = { ...object, metadata };
    return this.options.trim?.(trimmed, known?.metadata.uid === uid ? known : undefined) ?? trimmed;
  }

  put(object: T): void {
    const known = this.get(object.metadata);
    if (!known || isNewer(object.metadata.resourceVersion, known.metadata.resourceVersion))
      this.set(this.trim(object), known);
  }

  remove(object: T): void {
    const known = this.get(object.metadata);
    if (known && !isNewer(known.metadata.resourceVersion, object.metadata.resourceVersion))
      this.drop(known, this.trim(object));
  }

  advance(version: string): void {
    this.version = version;
  }

  relist(): (objects: T[], version: string) => void {
    const absorbed = (this.absorbedDuringList = new Set());
    return (objects, version) => {
      const listed = new Map(objects.map((object) => [keyOf(object.metadata), object]));
      for (const [key, known] of this.objects) {
        if (absorbed.has(key) && isNewer(known.metadata.resourceVersion, version)) listed.delete(key);
        else if (listed.get(key)?.metadata.uid !== known.metadata.uid) this.drop(known, known);
      }
      for (const [key, object] of listed) {
        const known = this.objects.get(key);
        if (known?.metadata.resourceVersion !== object.metadata.resourceVersion) this.set(object, known);
      }
      this.absorbedDuringList = undefined;
      this.version = version;
      this.markSynced();
    };
  }

  private set(object: T, known: T | undefined): void {
    const before = known?.metadata.uid === object.metadata.uid ? known : undefined;
    if (before) this.unindex(before);
    else if (known) this.drop(known, known);
    this.objects.set(keyOf(object.metadata), object);
    for (const uid of this.owners(object)) this.byOwner.set(uid, (this.byOwner.get(uid) ?? new Set<T>()).add(object));
    this.options.onChange?.(object, false, before);
  }

  private drop(known: T, last: T): void {
    this.unindex(known);
    this.objects.delete(keyOf(known.metadata));
    this.options.onChange?.(last, true, known);
  }

  private unindex(object: T): void {
    for (const uid of this.owners(object)) {
      const owned = this.byOwner.get(uid);
      owned?.delete(object);
      if (owned?.size === 0) this.byOwner.delete(uid);
    }
  }

  private owners(object: T): string[] {
    const owners = object.metadata.ownerReferences?.map(({ uid }) => uid) ?? [];
    const also = this.options.index?.(object);
    return also ? [...new Set([...owners, ...also])] : owners;
  }
}
