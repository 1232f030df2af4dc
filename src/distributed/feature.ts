import type { Feature } from '../run/feature.js';
import { rayFeature } from './ray/feature.js';
import { torchFeature } from './torch/feature.js';

export const distributedFeatures = (): Feature[] => [rayFeature, torchFeature];
