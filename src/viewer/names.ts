import { nameAsLabel, ROLE_LABEL, shortHash } from '../api/labels.js';
import type { RunViewer, ViewerSpec } from '../api/viewer.js';

/** A run's warnings about its viewer begin with this. */
export const FEATURE_NAME = 'TensorBoard';
export const PORT = 6006;
export const CONTAINER = 'tensorboard';
export const VIEWER_UID_LABEL = 'projectrun.dev/viewer-uid';
export const VIEWER_ROLE = 'viewer';
export const WOKEN_AT = 'projectrun.dev/woken-at';

/** For the viewers that we create, so that a forgotten one costs nothing. */
export const DEFAULT_EXPIRY = '24h';

export function viewerLabels({ metadata }: RunViewer): Record<string, string> {
  return {
    'projectrun.dev/viewer': nameAsLabel(metadata.name),
    [VIEWER_UID_LABEL]: metadata.uid,
    [ROLE_LABEL]: VIEWER_ROLE,
  };
}

/** The same for the same JSON, in whatever order its keys come. */
export function digestOf(value: unknown): string {
  const sorted = (_key: string, part: unknown): unknown =>
    typeof part === 'object' && part !== null && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part;
  return shortHash(JSON.stringify(value, sorted), 12);
}

/** Named after its spec, so that those who want the same viewer meet at one name however they race. */
export function viewerName(spec: ViewerSpec, madeFor: 'runs' | 'command line'): string {
  return `tensorboard-${digestOf([madeFor, spec])}`;
}

export function isViewerName(name: string): boolean {
  return /^tensorboard-[0-9a-f]{12}$/.test(name);
}
