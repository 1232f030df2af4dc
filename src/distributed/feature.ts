import type { Context } from '../run/context.js';
import type { Feature } from '../run/feature.js';

export const distributedFeatures = (_context: Context): Feature[] => [];
