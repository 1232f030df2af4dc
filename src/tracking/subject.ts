import type { Blueprint } from '../run/feature.js';

/** All that an MLflow run is derived from. */
export type Subject = Pick<Blueprint, 'run' | 'spec' | 'status'>;
