import { randomUUID } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectRuns } from '../api/kinds.js';
import { KubeClient } from '../kube/client.js';
import { Connection } from '../kube/connection.js';
import { messageOf } from '../kube/errors.js';
import { LeaderElector } from '../kube/lease.js';
import type { Log } from '../kube/log.js';
import { Recorder } from '../kube/recorder.js';
import { RequestPool } from '../kube/request-pool.js';
import { wireControllers } from './controllers.js';
import { serve } from './http.js';
import { createLog } from './logging.js';
import { createMetrics, type Metrics } from './metrics.js';
import type { Options } from './options.js';
import { currentVersion, preflight } from './preflight.js';
import { Queues } from './queues.js';
import { withRoomyHeap } from './runtime.js';

const LEASE = 'projectrun-operator';
/** Short, so that a standby takes over soon. Work that is cut off is as safe as after a crash. */
const DRAIN_MS = 1_500;

/** Runs the controllers until the signal aborts. Throws when it cannot start, or loses the lead. */
export async function runOperator(options: Options, signal: AbortSignal): Promise<void> {
  setMaxListeners(0, signal);
  const log = createLog(options);
  const connection = new Connection(options, (server, tls) => new RequestPool(server, tls));
  const elector = options.leaderElect ? createElector(options, log) : undefined;
  const isLeading = (): boolean => elector?.isLeading() ?? true;
  const queues = new Queues(log, () => metrics);
  const metrics: Metrics = createMetrics({
    runs: () => controllers.caches.all(projectRuns),
    queueDepths: () => queues.depths(),
    isLeader: isLeading,
  });
  const client = new KubeClient(connection, {
    onRequest: (verb, resource, code) => metrics.apiRequest(verb, resource, code),
    writeGuard: () => {
      if (!isLeading()) throw new Error('this replica is no longer the leader');
    },
  });
  const recorder = new Recorder(client, log);
  const controllers = wireControllers({ options, client, log, metrics, queues, recorder, isLeading });

  let unready: string | undefined = 'the caches are not filled yet';
  const server = await serve(options.httpPort, options.httpHost, {
    registry: metrics.registry,
    whyUnhealthy: () => queues.whyWedged(),
    whyUnready: () => unready,
  });

  const run = async (): Promise<never> => {
    await preflight(client, controllers.watched, options.namespaces);
    log.info('listening', { port: (server.address() as AddressInfo).port, server: connection.server });
    await withRoomyHeap(() => controllers.caches.start(signal));
    unready = undefined;
    await elector?.acquire(signal);
    void versionNow(client, options, log).then((version) => {
      controllers.lead(version);
      log.info('ready', { namespaces: options.namespaces.join(',') || 'all' });
    });
    await (elector?.lost ?? new Promise(() => undefined));
    throw new Error('lost the lease, so another replica may be leading; exiting');
  };

  try {
    if (!signal.aborted) await Promise.race([once(signal, 'abort'), run()]);
    log.info('stopping');
  } finally {
    unready = 'stopping';
    await Promise.race([queues.stop().then(() => recorder.flush()), sleep(DRAIN_MS, undefined, { ref: false })]);
    await elector?.release();
    server.close();
  }
}

function createElector(options: Options, log: Log): LeaderElector {
  // Connections of its own: a renewal must not wait behind the reconciles.
  const client = new KubeClient(new Connection(options));
  const namespace = options.leaderElectNamespace ?? client.connection.namespace;
  return new LeaderElector({ client, namespace, name: LEASE, identity: `${hostname()}_${randomUUID()}`, log });
}

async function versionNow(client: KubeClient, { namespaces }: Options, log: Log): Promise<string> {
  for (;;) {
    try {
      return await currentVersion(client, projectRuns, namespaces[0]);
    } catch (error) {
      log.warn(`will try again: ${messageOf(error)}`);
      await sleep(500);
    }
  }
}
