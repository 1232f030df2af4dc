import type { Kind, Runtime } from '../controller/kind.js';
import { allFeatures } from '../features/index.js';
import { sweepTracking } from '../features/tracking/sweep.js';
import { helperMetadataOf, type Settings } from '../kinds/run/feature.js';
import { runKind } from '../kinds/run/kind.js';
import { scheduleKind } from '../kinds/schedule/kind.js';
import { sweepKind } from '../kinds/sweep/kind.js';
import { viewerKind } from '../kinds/viewer/kind.js';

/** What the operator reconciles. Its CRDs, permissions and watches follow from this list. */
export function allKinds(
  runtime: Runtime,
  settings: Settings & { logTail?: boolean } = {},
  env: NodeJS.ProcessEnv = {},
): Kind[] {
  const context = { ...runtime, settings, env };
  const features = allFeatures(context);
  return [
    runKind(runtime, features, settings.logTail ?? true),
    sweepKind(runtime, sweepTracking(context)),
    scheduleKind(runtime, features),
    viewerKind({ image: settings.tensorboardImage, metadata: helperMetadataOf(settings) }),
  ];
}
