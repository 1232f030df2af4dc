import { InvalidSpec } from '../../api/invalid-spec.js';
import type { KubeClient } from '../../kube/client.js';
import { ApiError } from '../../kube/errors.js';
import { pods } from '../../kube/resources.js';
import type { Finding } from '../../run/diagnosis/finding.js';
import { whyRefused } from '../../run/diagnosis/refusal.js';
import { withDetail } from '../../run/diagnosis/text.js';
import { whyPodRefused } from '../../run/diagnosis/waiting.js';
import type { RunView } from '../../run/feature.js';
import { groupsOf, type Group } from './group.js';
import { unmade } from './scaling.js';
import { fieldOf, workerPod } from './worker.js';

/** Why a group's pods cannot be created now, by its name. */
export type Refusals = ReadonlyMap<string, Finding>;

/**
 * Tries each group's pod as a dry run. Once before anything is made, so that a misspelt field fails the run then and not
 * when the group first grows. Later before pods are made, so that a group over its quota says so and holds up no other.
 */
export async function tryWorkers(view: RunView, client: KubeClient): Promise<Refusals> {
  const refusals = new Map<string, Finding>();
  const isFirst = (view.stage === 'preparing' || view.stage === 'suspended') && !view.status.ray;
  if (!isFirst && view.stage !== 'active') return refusals;
  for (const group of groupsOf(view)) {
    const [index] = isFirst ? [0] : unmade(group, view.now);
    const refusal = index === undefined ? undefined : await refusalOf(view, client, group, index);
    if (!refusal) continue;
    if (isFirst && [400, 422].includes(refusal.status) && !whyRefused(refusal.message)) {
      const cause = refusal.message.replace(
        /^Pod (in version "v1" cannot be handled as a Pod|"[^"]*" is invalid): /,
        '',
      );
      throw new InvalidSpec(withDetail(`${fieldOf(group.spec)} makes no valid pod`, cause));
    }
    refusals.set(group.spec.name, whyPodRefused(refusal.message));
  }
  return refusals;
}

async function refusalOf(
  view: RunView,
  client: KubeClient,
  group: Group,
  index: number,
): Promise<ApiError | undefined> {
  const draft = view.draft();
  // One that is yet to be built, or to be read from the project.
  draft.main.image ??= 'unknown';
  try {
    await client.create(pods, workerPod(view.run, draft, group.spec, group.nameOf(index)), {
      query: { dryRun: 'All' },
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // A pod that exists already is no refusal: the cache is behind, and creating it will catch up.
    return error.message.endsWith('already exists') ? undefined : error;
  }
}
