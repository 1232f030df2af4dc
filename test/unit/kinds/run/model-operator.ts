import { setImmediate as drained } from 'node:timers/promises';
import { projectRuns } from '../../../../src/api/kinds.js';
import { offlineRuntime, watchesOf } from '../../../../src/controller/kind.js';
import { runKind } from '../../../../src/kinds/run/kind.js';
import { Caches, mergeWatches } from '../../../../src/kube/cache.js';
import { Cluster } from '../../../../src/kube/cluster.js';
import { ConflictError, ConnectionError } from '../../../../src/kube/errors.js';
import { ms } from './builders.js';
import { ModelApi, type Mishap } from './model-api.js';
import type { ModelCluster } from './model-cluster.js';

export const WATCHED = ['ProjectRun', 'Job', 'Pod'];

/** One operator process: the real caches and reconciler, on the model's clock. The test says when each of them moves. */
export async function startOperator(model: ModelCluster) {
  const api = new ModelApi(model);
  const client: any = api;
  const now = () => ms(model.seconds);
  const kind = runKind({ ...offlineRuntime, now }, [], true);
  const caches = new Caches({
    client,
    namespaces: [],
    onChange: (change) => kind.onChange?.(change),
    onRestart: () => undefined,
  });
  for (const watch of mergeWatches(watchesOf(kind))) caches.add(watch);
  await caches.start(new AbortController().signal);
  const cluster = new Cluster(client, caches, now);
  await cluster.noteTakeover(projectRuns, undefined);
  await drained();

  return {
    async catchUp(...kinds: string[]) {
      for (const each of kinds) api.deliver(each);
      await drained();
    },

    /** Gives how many writes it tried, and what it asked for next. */
    async reconcile(mishap: Mishap = 'none') {
      Object.assign(api, { mishap, writes: 0 });
      const run = caches.get(projectRuns, model.run.metadata)!;
      const result = await kind.reconcile(run, { cluster, now, log: offlineRuntime.log }).catch((error: unknown) => {
        if (!(error instanceof ConflictError || error instanceof ConnectionError)) throw error;
      });
      return { writes: api.writes, ...result };
    },
  };
}
