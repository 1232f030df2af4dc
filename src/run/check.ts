import { create, type Action } from '../kube/actions.js';
import type { KubeClient } from '../kube/client.js';
import { jobs } from '../kube/resources.js';
import type { Blueprint, Feature } from './feature.js';
import { draftJob, makeJob } from './job/make.js';
import { explainTrouble } from './lifecycle/trouble.js';
import type { Situation, Trouble } from './situation.js';
import { checkSpec } from './spec.js';

/** All that can be refused with no cluster, before any child is made. Throws `InvalidSpec`. */
export function checkRun(blueprint: Blueprint, features: Feature[]): void {
  checkSpec(blueprint.spec);
  if (blueprint.spec.jobTemplate && features.length === 0) draftJob(blueprint, []);
  for (const feature of features) if (!feature.auxiliary) feature.check?.(blueprint);
  if (features.length > 0) makeJob(blueprint, features);
}

/**
 * Before a feature makes a child, tries what is to come after it as a dry run: a misspelt field must not cost a build.
 * Only an answer that can never change counts, since a policy may object to a placeholder that the real Job will not have.
 */
export async function rehearse(situation: Situation, client: KubeClient): Promise<Trouble | undefined> {
  const { advice } = situation;
  if (!advice.some(({ plan }) => plan.actions?.some(({ verb }) => verb === 'create'))) return undefined;
  const features = advice.map(({ feature }) => feature);
  const later = advice.flatMap(({ plan }) => plan.laterJob?.() ?? []);
  for (const job of [makeJob(situation, features).job, ...later]) {
    const action: Action = create(jobs, job);
    try {
      await client.create(jobs, job, { query: { dryRun: 'All' } });
    } catch (error) {
      if (explainTrouble({ error, action }).fatal) return { error, action };
    }
  }
  return undefined;
}
