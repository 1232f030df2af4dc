import { emptyCache } from '../../../src/kube/cache.js';
import { sameJson } from '../../../src/kube/same.js';
import { needsConfirming } from '../../../src/run/confirm.js';
import { decide } from '../../../src/run/decide.js';
import { ownOf } from '../../../src/run/own.js';
import { stageOf } from '../../../src/run/stage.js';
import { ms } from './builders.js';
import type { ModelCluster } from './model-cluster.js';

export const KINDS = ['run', 'job', 'pods'] as const;
type Kind = (typeof KINDS)[number];

/** Where a reconcile goes wrong. A lost reply leaves the write done and the cache ignorant of it. */
export const MISHAPS = [
  'none',
  'actions fail',
  'reply to actions lost',
  'status fails',
  'reply to status lost',
] as const;

const copy = (value: unknown) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));

/** Drives the pure lifecycle as the reconciler does, from caches that each lag on their own. */
export class ModelOperator {
  private readonly cached: Record<Kind, any> = { run: undefined, job: undefined, pods: [] };

  constructor(private readonly cluster: ModelCluster) {
    this.catchUp(...KINDS);
  }

  catchUp(...kinds: Kind[]) {
    for (const kind of kinds) this.cached[kind] = copy(this.cluster[kind]);
  }

  /** Returns how many writes it tried. */
  reconcile(mishap: (typeof MISHAPS)[number] = 'none') {
    const { cluster, cached } = this;
    const isCurrent = () => cached.run.metadata.resourceVersion === cluster.run.metadata.resourceVersion;
    let decision = this.decide();
    const actions = decision.tasks.flatMap((task) => task.actions);
    if (actions.some(({ verb }) => verb === 'create') && !isCurrent()) return 0;
    if (actions.length > 0 && mishap !== 'actions fail') {
      actions.forEach((action) => this.perform(action));
      if (mishap !== 'reply to actions lost') this.catchUp('job');
      decision = this.decide();
    }

    if (needsConfirming(cached.run.status ?? {}, decision.status)) {
      this.catchUp('job', 'pods');
      decision = this.decide();
    }
    const { status } = decision;
    if (sameJson(status, cached.run.status)) return actions.length;
    if (mishap !== 'status fails' && isCurrent()) {
      cluster.run.status = copy(status);
      cluster.run.metadata.resourceVersion++;
      if (mishap !== 'reply to status lost') this.catchUp('run');
    }
    return actions.length + 1;
  }

  decide() {
    const { run, job, pods } = this.cached;
    const ownedBy = (_: unknown, uid: string) => pods.filter((pod: any) => pod.metadata.ownerReferences[0].uid === uid);
    const cache = { ...emptyCache, get: () => job, ownedBy };
    const [status, now, own] = [run.status ?? {}, ms(this.cluster.seconds), ownOf(run, cache)];
    const stage = stageOf(run.spec, status, own.job !== undefined, now);
    return decide({ run, spec: run.spec, status, stage, now, cache, advice: [], departed: { pods: [] }, ...own });
  }

  private perform({ verb, manifest, patch }: any) {
    const { cluster } = this;
    if (verb === 'create') cluster.createJob(copy(manifest));
    else if (verb === 'delete') cluster.delete(cluster.job);
    else if (cluster.job && Array.isArray(patch)) delete cluster.job.metadata.finalizers;
    else if (cluster.job && sameJson(cluster.job, this.cached.job)) {
      cluster.job.spec.suspend = patch.spec.suspend;
      cluster.job.metadata.annotations = patch.metadata.annotations;
    }
  }
}
