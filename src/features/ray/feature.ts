import type { WorkerGroup } from '../../api/distributed.js';
import { InvalidSpec } from '../../api/values.js';
import { watchLabelled } from '../../controller/children.js';
import { owned } from '../../controller/kind.js';
import { jobNameOf } from '../../kinds/run/attempt.js';
import { configMapWatch, planDependents } from '../../kinds/run/children.js';
import type { Feature, Plan, RunState } from '../../kinds/run/feature.js';
import { remove } from '../../kube/actions.js';
import type { KubeClient } from '../../kube/client.js';
import { ApiError } from '../../kube/errors.js';
import type { Service } from '../../kube/objects.js';
import { networkPolicies, pods, serviceAccounts, services } from '../../kube/resources.js';
import { withDetail, type WaitReason } from '../../workload/diagnosis/messages.js';
import { whyRefused } from '../../workload/diagnosis/refusal.js';
import { whyPodRefused } from '../../workload/diagnosis/waiting.js';
import { podWatch } from '../../workload/watches.js';
import { autoscalerOf, exchangeOf, roleBindings, roles } from './autoscaler.js';
import { groupsOf, workerPodsOf, type Group } from './group.js';
import { headOf, mutateHeadJob } from './head.js';
import { checkNode, headAddress, networkOf } from './node.js';
import { specifiedSize } from './roster.js';
import { creations, decideRoster, deletions, missingWorkers, reportGroup } from './scaling.js';
import { fieldOf, workerPod } from './worker.js';

/** `ray`: the Job's pod is the head and the driver, and workers are pods that the run owns. */
export const rayFeature: Feature<Refusals> = {
  name: 'Ray',
  owns: [
    owned(podWatch, "Run Ray's workers.", ['delete']),
    owned(watchLabelled(services), "Name Ray's head.", ['delete']),
    owned(watchLabelled(networkPolicies), "Close Ray's ports to other pods.", ['delete']),
    owned(configMapWatch, "Give Ray's autoscaler its node provider, and exchange requests with it.", [
      'patch',
      'delete',
    ]),
    owned(watchLabelled(serviceAccounts), "Give Ray's autoscaler an identity of its own.", ['delete']),
    owned(watchLabelled(roles), "Let Ray's autoscaler read and patch its one ConfigMap.", ['delete']),
    owned(watchLabelled(roleBindings), "Grant that Role to the head's service account.", ['delete']),
  ],
  appliesTo: ({ spec }) => spec.ray !== undefined,
  check({ spec }) {
    checkNode(spec.ray?.head ?? {}, 'spec.ray.head');
    for (const group of spec.ray?.workerGroups ?? []) checkNode(group, fieldOf(group));
  },
  mutateJob: mutateHeadJob,
  observe: tryWorkers,
  plan: planCluster,
};

function planCluster(state: RunState, refusals: Refusals): Plan {
  const { now, spec, status } = state;
  const head = headOf(state);
  const groups = groupsOf(state);
  const workerPods = workerPodsOf(state);
  const exchange = spec.ray?.autoscale ? exchangeOf(state, groups) : undefined;
  const autoscaler = spec.ray && exchange ? [exchange.dependent, ...autoscalerOf(state, spec.ray)] : [];
  const dependents = planDependents(
    state,
    [...networkOf(state), ...autoscaler],
    [...state.attempt.pods, ...workerPods],
  );

  const decided = groups.map((group) => {
    const next = decideRoster(state, group, head.state, exchange?.request);
    const refusal = refusals.get(group.spec.name);
    const created = head.state === 'same' && !refusal ? creations(state, group, next) : [];
    return { next, created, report: reportGroup(state, group, head.state, next, refusal) };
  });
  const backOffs = decided.map(({ next }) => next.backOffUntil).filter((time) => time > now);
  const reports = decided.map(({ report }) => report);
  const acknowledged = exchange?.request?.sequence ?? status.ray?.acknowledged;

  return {
    waitingFor: dependents.waitingFor,
    status: { ray: { address: headAddress(state), ...head.identity, acknowledged, workerGroups: reports } },
    actions: [
      ...groups.flatMap((group) => deletions(group, head.state, now)),
      ...formerServices(state).flatMap((service) => remove(services, service)),
      ...(dependents.actions ?? []),
      ...(exchange?.actions ?? []),
      ...decided.flatMap(({ created }) => created),
    ],
    warnings: [
      ...(dependents.warnings ?? []),
      ...(exchange?.warnings ?? groups.flatMap((group) => outOfBounds(group.spec))),
    ],
    pods: workerPods,
    wakeAt: backOffs.length > 0 ? Math.min(...backOffs) : undefined,
    // Nothing tells us when a quota has room again.
    retry: dependents.retry ?? (head.state === 'same' && refusals.size > 0),
  };
}

function formerServices({ run, status, cache }: RunState): Service[] {
  const current = jobNameOf(run, status);
  return status.recovery
    ? cache.ownedBy(services, run.metadata.uid).filter(({ metadata }) => metadata.name !== current)
    : [];
}

function outOfBounds(group: WorkerGroup): string[] {
  const [{ replicas }, size] = [group, specifiedSize(group)];
  if (replicas === undefined || replicas === size) return [];
  return [
    `${fieldOf(group)}.replicas is ${replicas}, and held to its ${size < replicas ? 'max' : 'min'}Replicas of ${size}`,
  ];
}

/** Why a group's pods cannot be created now, by its name. */
type Refusals = ReadonlyMap<string, WaitReason>;

/**
 * Tries each group's pod as a dry run. Once before anything is made, so that a misspelt field fails the run then and not
 * when the group first grows. Later before pods are made, so that a group over its quota says so and holds up no other.
 */
async function tryWorkers(state: RunState, client: KubeClient): Promise<Refusals> {
  const refusals = new Map<string, WaitReason>();
  const isFirst = (state.stage === 'preparing' || state.stage === 'suspended') && !state.status.ray;
  if (!isFirst && state.stage !== 'active') return refusals;
  for (const group of groupsOf(state)) {
    const [index] = isFirst ? [0] : missingWorkers(group, state.now);
    const refusal = index === undefined ? undefined : await refusalOf(state, client, group, index);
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
  state: RunState,
  client: KubeClient,
  group: Group,
  index: number,
): Promise<ApiError | undefined> {
  const draft = state.draft();
  // One that is yet to be built, or to be read from the project.
  draft.main.image ??= 'unknown';
  try {
    await client.create(pods, workerPod(state, draft, group.spec, group.nameOf(index)), {
      query: { dryRun: 'All' },
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // A pod that exists already is not a refusal: the cache is behind, and creating it will catch up.
    return error.message.endsWith('already exists') ? undefined : error;
  }
}
