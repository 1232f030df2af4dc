import { services } from '../../kube/resources.js';
import { watchChildren } from '../../run/children.js';
import type { Feature } from '../../run/feature.js';
import { headlessService, planCompanions } from '../companions.js';
import { shapeNodes } from './nodes.js';
import { findFailedRank, nameFailedRank, nameWaitingRank } from './ranks.js';

export const torchFeature: Feature<number | undefined> = {
  name: 'torch',
  watches: [watchChildren(services)],
  appliesTo: ({ spec }) => spec.torch !== undefined,
  shape: shapeNodes,
  observe: findFailedRank,
  plan: (view, failedRank) => ({
    ...planCompanions(view, [headlessService(view.run)], view.pods),
    status: { torch: failedRank === undefined ? undefined : { failedRank } },
  }),
  explainFailure: nameFailedRank,
  explainWait: nameWaitingRank,
};
