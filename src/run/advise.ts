import type { KubeClient } from '../kube/client.js';
import type { Feature, RunView } from './feature.js';
import { draftJob } from './job/make.js';
import type { Advice } from './situation.js';

/** A feature's own view, whose draft is as the features before it leave it. */
export function viewFor(feature: Feature, features: Feature[], view: Omit<RunView, 'draft'>): RunView {
  return { ...view, draft: () => draftJob(view, features.slice(0, features.indexOf(feature))) };
}

/** Asks each feature for its plan. One that throws does not silence the others. */
export function advise(features: Feature[], shared: Omit<RunView, 'draft'>, client: KubeClient): Promise<Advice[]> {
  const ask = async (feature: Feature): Promise<Advice> => {
    const view = viewFor(feature, features, shared);
    try {
      const facts = await feature.observe?.(view, client);
      return { feature, plan: feature.plan?.(view, facts) ?? {} };
    } catch (error) {
      return { feature, plan: {}, trouble: { error } };
    }
  };
  return Promise.all(features.map(ask));
}
