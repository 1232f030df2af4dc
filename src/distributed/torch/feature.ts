import { services } from '../../kube/resources.js';
import { watchChildren } from '../../run/children.js';
import type { Feature } from '../../run/feature.js';
import { headlessService, planCompanions } from '../companions.js';
import { shapeNodes } from './nodes.js';
import { nameFailedRank, nameWaitingRank, rankStatus } from './ranks.js';

export const torchFeature: Feature = {
  name: 'torch',
  watches: [watchChildren(services)],
  appliesTo: ({ spec }) => spec.torch !== undefined,
  shape: shapeNodes,
  plan: (view) => ({ ...planCompanions(view, [headlessService(view.run)], view.pods), status: rankStatus(view) }),
  explainFailure: nameFailedRank,
  explainWait: nameWaitingRank,
};
