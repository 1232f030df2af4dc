import type { Context } from '../run/context.js';
import type { Feature } from '../run/feature.js';

export const projectFeatures = (_context: Context): Feature[] => [];
