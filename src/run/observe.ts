import { hasEnded, runTemplates, type ProjectRun } from '../api/kinds.js';
import type { Cluster } from '../kube/cluster.js';
import { advise } from './advise.js';
import { checkRun, rehearse } from './check.js';
import type { Departed } from './departed.js';
import type { Feature } from './feature.js';
import { ownOf } from './own.js';
import type { Situation } from './situation.js';
import { effectiveSpec, mergeTemplate } from './spec.js';
import { stageOf } from './stage.js';

export interface Observer {
  cluster: Cluster;
  features: Feature[];
  departed: Departed;
  /** The UIDs of the runs of which any version asked to be cancelled. */
  cancelled: ReadonlySet<string>;
}

/** Gathers what a decision needs: from the cache, but for a template that is yet to be merged. */
export async function observe(run: ProjectRun, observer: Observer): Promise<Situation> {
  const { cluster, features, departed, cancelled } = observer;
  const { cache, client } = cluster;
  const status = run.status ?? {};
  const spec = effectiveSpec(run);
  const now = Date.now();
  const { job, pods, strays } = ownOf(run, cache);
  const stage = stageOf(spec, status, job !== undefined, now);
  const gone = departed.of(status.jobUid);
  const situation: Situation = { run, spec, status, cache, stage, job, pods, departed: gone, now, strays, advice: [] };
  if (cancelled.has(run.metadata.uid)) situation.wasCancelled = true;
  const isNew = !job && status.jobUid === undefined && status.phase !== 'Stopping' && !hasEnded(status.phase);

  try {
    if (isNew && run.spec.templateRef && !status.resolvedSpec) {
      // Read live: a template edited in the same `kubectl apply` may not have reached the cache.
      const template = await client.find(runTemplates, { ...run.spec.templateRef, namespace: run.metadata.namespace });
      situation.unresolved = { merged: template && mergeTemplate(template.spec, run.spec) };
      if (template)
        checkRun(
          { ...situation, spec: effectiveSpec({ ...run, status: { resolvedSpec: situation.unresolved.merged } }) },
          [],
        );
      return situation;
    }
    const applying = features.filter((feature) => feature.appliesTo(situation));
    if (applying.length > 0) situation.advice = await advise(applying, situation, client);
    // After the advice, which an ending needs too. Its actions are not taken for a run that is refused.
    if (!isNew) return situation;
    checkRun(situation, applying);
    situation.trouble = await rehearse(situation, client);
  } catch (error) {
    situation.trouble = { error };
  }
  return situation;
}
