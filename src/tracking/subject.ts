import type { Blueprint, RunView } from '../run/feature.js';

/** All that an MLflow run is derived from. */
export type Subject = Pick<Blueprint, 'run' | 'spec' | 'status'>;

/** All that decides what to tell MLflow, and when. */
export type TrackedView = Subject & Pick<RunView, 'cache' | 'now'>;
