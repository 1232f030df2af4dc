import { offlineRuntime, type Kind, type Runtime } from '../../src/controller/kind.js';
import { Manager } from '../../src/controller/manager.js';
import { allKinds } from '../../src/operator/kinds.js';

/** A manager with no API server. Its caches are filled by `caches.absorb`. */
export function offlineManager(kindsOf: (runtime: Runtime) => Kind[] = allKinds, requests = {}) {
  const client: any = { currentVersion: () => Promise.resolve('0'), create: () => Promise.resolve({}), ...requests };
  const { now, log } = offlineRuntime;
  return new Manager(
    { client, namespaces: [], concurrency: 32, queueName: 'runs', now, log, isLeading: () => true },
    kindsOf,
  );
}
