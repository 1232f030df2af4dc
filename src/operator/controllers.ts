import { projectRuns } from '../api/kinds.js';
import type { Outcome, Turn } from '../controller/outcome.js';
import { namespaceOfKey } from '../controller/queue.js';
import { Caches } from '../kube/caches.js';
import type { KubeClient } from '../kube/client.js';
import { Cluster, Stale } from '../kube/cluster.js';
import { messageOf } from '../kube/errors.js';
import type { Log } from '../kube/log.js';
import type { Recorder } from '../kube/recorder.js';
import { events, jobs, pods, type Resource } from '../kube/resources.js';
import { reconcileAbandoned, releaseAbandonedPod } from '../run/abandoned.js';
import { announce } from '../run/announce.js';
import type { Context } from '../run/context.js';
import { Departed } from '../run/departed.js';
import { reconcileRun, type Reconciler } from '../run/reconcile.js';
import { runWatches } from '../run/watches.js';
import { viewerController } from '../viewer/controller.js';
import { allFeatures } from './features.js';
import { keyOf, parseKey } from './keys.js';
import type { Metrics } from './metrics.js';
import type { Options } from './options.js';
import type { Queues } from './queues.js';
import { Router } from './router.js';

export interface Parts {
  options: Options;
  client: KubeClient;
  log: Log;
  metrics: Metrics;
  queues: Queues;
  recorder: Recorder;
  isLeading: () => boolean;
}

interface Controllers {
  caches: Caches;
  watched: Resource[];
  /** Begins to reconcile. Until then the caches fill, and nothing is written. */
  lead(versionAtTakeover: string): void;
}

/** Wires watches to caches, caches to the one queue, and the queue to the reconcilers. */
export function wireControllers({ options, client, log, metrics, queues, recorder, isLeading }: Parts): Controllers {
  let reconciler: Reconciler | undefined;
  const context: Context = {
    settings: options,
    env: process.env,
    log,
    isLeading,
    wake: (run) => queue.add(keyOf(projectRuns.kind, run), 'resumed'),
    queue: (name, queueOptions) => queues.create(name, queueOptions),
  };
  const features = allFeatures(context);
  const viewers = viewerController(context);
  const watches = [...runWatches, ...viewers.watches, ...features.flatMap((feature) => feature.watches ?? [])];

  const work = async (key: string, turn: Turn): Promise<Outcome> => {
    const { kind, namespace, name } = parseKey(key);
    const ref = { namespace, name };
    if (!reconciler) return {};
    try {
      if (kind === projectRuns.kind) return await reconcileRun(ref, reconciler, turn);
      if (kind === pods.kind) return await releaseAbandonedPod(ref, cluster);
      return await (kind === jobs.kind ? reconcileAbandoned(ref, cluster) : viewers.reconcile(ref, cluster));
    } catch (error) {
      if (error instanceof Stale) return { recheck: true };
      throw error;
    }
  };
  const queue = queues.create('runs', {
    concurrency: options.concurrency,
    work,
    groupOf: namespaceOfKey,
    onError: (key, error) => log.warn(`will try again: ${messageOf(error)}`, { ...parseKey(key) }),
  });

  const caches = new Caches({
    client,
    watches,
    namespaces: options.namespaces,
    onChange: (change) => router.onChange(change),
    onRestart: ({ plural }, cause, error) => {
      metrics.watchRestarted(plural, cause);
      if (cause === 'error') log.warn(`will watch ${plural} again: ${messageOf(error)}`);
    },
  });
  const cluster = new Cluster(client, caches);
  const departed = new Departed();
  const cancelled = new Set<string>();
  const router: Router = new Router({
    caches,
    departed,
    cancelled,
    features,
    viewers,
    enqueue: (key, lane, withinMs = 0) => reconciler && queue.addWithin(withinMs, key, lane),
    onRunChanged: (before, { status = {} }) => {
      if (reconciler && isLeading()) announce(before, status, { recorder, log, metrics });
    },
  });

  return {
    caches,
    watched: [...new Map(watches.map(({ resource }) => [resource.kind, resource])).values(), events],
    lead(versionAtTakeover) {
      reconciler = {
        cluster,
        features,
        departed,
        cancelled,
        log,
        versionAtTakeover,
        keepsLogTail: options.logTail,
      };
      router.wakeAll();
    },
  };
}
