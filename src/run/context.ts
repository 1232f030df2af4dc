import type { Outcome } from '../controller/outcome.js';
import type { KeyedQueue, QueueOptions } from '../controller/queue.js';
import type { Cache, Watch } from '../kube/cache.js';
import type { Change } from '../kube/caches.js';
import type { Cluster } from '../kube/cluster.js';
import type { Log } from '../kube/log.js';
import type { KubeObject, Ref } from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';

/** The operator's flags that features read. An absent one has its feature's default. */
export interface Settings {
  trackingUri?: string;
  /** All namespaces when empty. */
  trackingNamespaces?: string[];
  /** MLflow's address for browsers, where that differs. */
  trackingUiUrl?: string;
  trackingDeletionTimeoutMs?: number;
  gitImage?: string;
  builderImage?: string;
  tensorboardImage?: string;
}

export interface Patience {
  /**
   * Whether the queue's work is waiting for a request that is within its own time limit. It is not stuck then, however
   * long that limit is and however many requests came before.
   */
  isWaiting?: () => boolean;
}

/** What the operator lends to features. */
export interface Context {
  settings: Settings;
  env: NodeJS.ProcessEnv;
  log: Log;
  /** Reconciles a run again. */
  wake(run: Ref): void;
  /** A queue for slow outside calls. It has metrics under its name, and stops with the operator. */
  queue(name: string, options: Pick<QueueOptions, 'concurrency' | 'work' | 'groupOf'> & Patience): KeyedQueue;
  /** False once another replica may be leading: nothing may be written then, anywhere. */
  isLeading(): boolean;
}

/** Reconciles one kind. It is woken by changes of its objects and of all that they own, however indirectly. */
export interface Controller {
  resource: Resource;
  /** Its own resource, and its children's. Jobs and pods are always watched. */
  watches: Watch[];
  /** Those of its objects that a change concerns though they do not own what changed. */
  alsoWakes?(change: Change, cache: Cache): readonly KubeObject[];
  reconcile(ref: Ref, cluster: Cluster): Promise<Outcome>;
}
