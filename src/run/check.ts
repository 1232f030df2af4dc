import type { Blueprint, Feature } from './feature.js';
import { draftJob } from './job/make.js';
import { checkSpec } from './spec.js';

/** All that can be refused before any child is made. Throws `InvalidSpec`. */
export function checkRun(blueprint: Blueprint, features: Feature[]): void {
  checkSpec(blueprint.spec);
  if (blueprint.spec.jobTemplate) draftJob(blueprint, []);
  for (const feature of features) if (!feature.auxiliary) feature.check?.(blueprint);
}
