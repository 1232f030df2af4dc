import type { Metric } from 'prom-client';
import type { Definition } from '../api/crds.js';
import { emptyCache, type Cache, type Change, type Watch } from '../kube/cache.js';
import type { Cluster } from '../kube/cluster.js';
import type { KubeObject, Ref } from '../kube/objects.js';
import type { EventText, Log } from '../kube/reporting.js';
import { allow, events, type Permission, type Resource } from '../kube/resources.js';
import type { Priority } from './backlog.js';
import { KeyedQueue, type QueueOptions, type Result } from './queue.js';

/** A kind of object and all that the manager needs to reconcile it. Its CRDs, RBAC and watches follow from this. */
export interface Kind<T extends KubeObject = KubeObject> {
  resource: Resource<T>;
  /** Its CRD, and those of resources that it only reads, such as templates. */
  definitions: Definition[];
  /** The children that it creates. A change of any cached object wakes its owners, also through a Job or a Deployment. */
  owns: Owned[];
  /** What else it reads from the cache. */
  watches?: Watch[];
  /** What it needs beyond what follows from those, and writing status. */
  permissions?: Permission[];
  /** The objects to reconcile for a change of something that it owns or watches, beside the owners. */
  affectedBy?(change: Change, cache: Cache): Affected<T>[];
  /** Default: `normal`. `isResync` is true when nothing has changed, and the manager has just taken the lead. */
  priority?(object: T, isResync: boolean): Priority;
  /** Sees each change of its objects and of what it owns or watches, on a standby too. It must not wait. */
  onChange?(change: Change): void;
  /** Throws `ConflictError` to be run again quietly, and any other error to be retried with back-off. */
  reconcile(object: T, context: ReconcileContext): Promise<Result>;
  cleanups?: Cleanup[];
  metrics?: Metric[];
}

/** A resource that a kind creates children of. */
export interface Owned {
  watch: Watch;
  permission: Permission;
}

/** `why` goes into the table of permissions. `verbs` are those beyond get, list, watch and create. */
export function owned(watch: Watch, why: string, verbs: string[] = []): Owned {
  return { watch, permission: allow(watch.resource, ['get', 'list', 'watch', 'create', ...verbs], why) };
}

export interface Affected<T extends KubeObject = KubeObject> {
  object: T;
  /** How many objects like the changed one its reconcile reads. The changes of many are gathered first. */
  siblings?: number;
}

/** Reconciles children whose owner is gone, mostly to take a finalizer off. */
export interface Cleanup {
  resource: Resource;
  /** The children that need it after a change of any watched object. */
  affectedBy(change: Change, cache: Cache): readonly KubeObject[];
  reconcile(ref: Ref, cluster: Cluster): Promise<void>;
}

export interface ReconcileContext {
  cluster: Cluster;
  /** Milliseconds since the epoch. Reconcilers read no other clock. */
  now: () => number;
  log: Log;
}

export interface WorkQueueOptions extends Pick<QueueOptions, 'concurrency' | 'work' | 'groupOf'> {
  /** True while the work waits for a request that is within its own timeout. It does not count as stuck then. */
  isWaiting?: () => boolean;
}

/** What the manager offers to kinds, outside a reconcile. */
export interface Runtime extends Pick<ReconcileContext, 'now' | 'log'> {
  cache: Cache;
  /** False on a standby, and once another replica may be leading. Nothing may be written then, anywhere. */
  isLeading(): boolean;
  wake(resource: Resource, ref: Ref): void;
  record(resource: Resource, object: KubeObject, event: EventText): void;
  /** A queue for slow calls to other servers. It has metrics under its name, and stops with the manager. */
  queue(name: string, options: WorkQueueOptions): KeyedQueue;
}

const ignore = (): void => undefined;

/** For reading what kinds declare, and for making manifests, with no cluster. */
export const offlineRuntime: Runtime = {
  cache: emptyCache,
  now: Date.now,
  log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  isLeading: () => false,
  wake: ignore,
  record: ignore,
  queue: (_name, options) => new KeyedQueue(options),
};

export function watchesOf({ resource, owns, watches = [] }: Kind): Watch[] {
  return [{ resource }, ...owns.map(({ watch }) => watch), ...watches];
}

/** All that a manager of these kinds needs in the namespaces that it watches. */
export function permissionsOf(kinds: Kind[]): Permission[] {
  const ofKind = ({ resource, owns, watches = [], permissions = [] }: Kind): Permission[] => [
    allow(resource, ['get', 'list', 'watch'], `Reconcile ${resource.kind}s.`),
    allow(resource, ['update'], `Report the state of a ${resource.kind}.`, 'status'),
    allow(resource, ['update'], 'Own children where owner references are policed, as on OpenShift.', 'finalizers'),
    ...owns.map(({ permission }) => permission),
    ...watches
      .filter((other) => other.resource !== resource)
      .map((other) => allow(other.resource, ['list', 'watch'], `Follow those that a ${resource.kind} depends on.`)),
    ...permissions,
  ];
  return [
    ...kinds.flatMap(ofKind),
    allow(events, ['list', 'watch'], 'Learn why a pod cannot be created, started or kept running.'),
    allow(events, ['create'], 'Record Events.'),
  ];
}
