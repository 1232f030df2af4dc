import type { RunStatus } from '../../api/run-status.js';
import type { Draft } from '../../run/draft.js';
import type { Blueprint, Feature } from '../../run/feature.js';
import { FETCHER } from '../../run/resources.js';
import type { Images } from './job.js';
import { TOO_MANY } from './logins.js';
import { observeBuild, type BuildFacts } from './observe.js';
import { planBuild, STARTED_AGAIN } from './plan.js';

const NAME = 'Build';

/** `build`: a Job that runs share bakes the source into an image, and the run uses the digest that it reports. */
export function buildFeature(images: Images): Feature<BuildFacts> {
  return {
    name: NAME,
    appliesTo: ({ spec }) => spec.build !== undefined,
    observe: async (view, client) => (view.spec.build ? observeBuild(images, view.spec.build, view, client) : {}),
    plan(view, facts) {
      if (!view.spec.build) return {};
      const plan = planBuild(images, view.spec.build, view, facts);
      return { ...plan, warnings: lastingWarnings(plan.warnings ?? [], view.status) };
    },
    shape,
  };
}

/** The latest of each kind. Their causes show only for a moment, and they matter most once the build has failed. */
function lastingWarnings(found: string[], { warnings = [] }: RunStatus): string[] {
  const topic = `${NAME}: `;
  const stored = warnings.filter((each) => each.startsWith(topic)).map((each) => each.slice(topic.length));
  return [TOO_MANY, STARTED_AGAIN].flatMap((kind) => [...found, ...stored].find((each) => each.startsWith(kind)) ?? []);
}

function shape({ pod, main }: Draft, { spec, status }: Blueprint): void {
  main.image = status.build?.image ?? `${spec.build?.repository ?? ''}@{the digest of the build}`;
  // Settings for the fetcher have gone to the builder's pod.
  if (pod.initContainers) pod.initContainers = pod.initContainers.filter(({ name }) => name !== FETCHER);
  const own = pod.imagePullSecrets ?? [];
  const added = status.build?.pullSecrets?.filter((name) => !own.some((secret) => secret.name === name));
  if (added) pod.imagePullSecrets = [...own, ...added.map((name) => ({ name }))];
}
