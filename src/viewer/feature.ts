import type { Context } from '../run/context.js';
import type { Feature } from '../run/feature.js';

export const viewerFeatures = (_context: Context): Feature[] => [];
