import type { Kind, Runtime } from '../controller/kind.js';
import { allFeatures } from '../features/index.js';
import { helperMetadataOf, type Settings } from '../kinds/run/feature.js';
import { runKind } from '../kinds/run/kind.js';
import { viewerKind } from '../kinds/viewer/kind.js';

/** What the operator reconciles. Its CRDs, permissions and watches follow from this list. */
export function allKinds(
  runtime: Runtime,
  settings: Settings & { logTail?: boolean } = {},
  env: NodeJS.ProcessEnv = {},
): Kind[] {
  return [
    runKind(runtime, allFeatures({ ...runtime, settings, env }), settings.logTail ?? true),
    viewerKind({ image: settings.tensorboardImage, metadata: helperMetadataOf(settings) }),
  ];
}
