import { helperMetadataOf, type Feature, type FeatureContext } from '../kinds/run/feature.js';
import { LogBudget } from '../workload/logs/follower.js';
import { buildFeature } from './build/feature.js';
import { activationFeature, environmentFeature } from './environment/feature.js';
import { installerSettingsOf } from './environment/installer.js';
import { metricsFeature } from './metrics/feature.js';
import { needsFeature } from './needs/feature.js';
import { projectFeature } from './project/feature.js';
import { rayFeature } from './ray/feature.js';
import { silenceFeature } from './silence/feature.js';
import { configMapFeature } from './source/config-map.js';
import { defaultBuilderImage, defaultGitImage } from './source/fetcher.js';
import { gitFeature } from './source/git.js';
import { ownershipFeature } from './source/ownership.js';
import { storedLogsFeature } from './stored-logs/feature.js';
import { tensorboardFeature } from './tensorboard/feature.js';
import { torchFeature } from './torch/feature.js';
import { trackingFeature } from './tracking/feature.js';

/**
 * The features, in the order in which they prepare a run and change its Job. Each sees the Job as those before it leave
 * it, and a run reports what the first of them waits for.
 */
export function allFeatures(context: FeatureContext): Feature[] {
  const { gitImage = defaultGitImage, builderImage = defaultBuilderImage } = context.settings;
  const helper = {
    gitImage,
    builderImage,
    installer: installerSettingsOf(context.settings),
    metadata: helperMetadataOf(context.settings),
  };
  const logBudget = new LogBudget();
  return [
    needsFeature(context),
    gitFeature(helper),
    configMapFeature(gitImage),
    projectFeature,
    environmentFeature(helper),
    buildFeature(helper),
    trackingFeature(context),
    storedLogsFeature(context, logBudget),
    metricsFeature(context, logBudget),
    // A viewer outlives the account and the files of Ray's autoscaler, so it must not see them.
    tensorboardFeature,
    silenceFeature(context),
    // Workers copy the finished pod.
    rayFeature,
    torchFeature,
    activationFeature,
    ownershipFeature,
  ];
}
