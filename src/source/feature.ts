import type { Context } from '../run/context.js';
import type { Feature } from '../run/feature.js';
import { buildFeature } from './build/feature.js';
import { configMapFeature } from './config-map/feature.js';
import { gitFeature } from './git/feature.js';
import { defaultBuilderImage, defaultGitImage } from './images.js';

export function sourceFeatures({ settings }: Context): Feature[] {
  const { gitImage = defaultGitImage, builderImage = defaultBuilderImage } = settings;
  return [gitFeature(gitImage), configMapFeature(gitImage), buildFeature({ gitImage, builderImage })];
}
