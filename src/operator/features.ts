import { distributedFeatures } from '../distributed/feature.js';
import { projectFeatures } from '../project/feature.js';
import type { Context } from '../run/context.js';
import type { Feature } from '../run/feature.js';
import { sourceFeatures } from '../source/feature.js';
import { trackingFeatures } from '../tracking/feature.js';
import { viewerFeatures } from '../viewer/feature.js';

/**
 * In the order in which they shape the Job: Ray's workers and a viewer build on what comes before them. A viewer
 * outlives the account and files of Ray's autoscaler, so it comes before those.
 */
export function allFeatures(context: Context): Feature[] {
  return [sourceFeatures, projectFeatures, trackingFeatures, viewerFeatures, distributedFeatures].flatMap((area) =>
    area(context),
  );
}
