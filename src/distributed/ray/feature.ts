import type { WorkerGroup } from '../../api/distributed.js';
import { configMaps, networkPolicies, serviceAccounts, services, type Resource } from '../../kube/resources.js';
import { watchChildren } from '../../run/children.js';
import type { Feature, Plan, RunView } from '../../run/feature.js';
import { planCompanions } from '../companions.js';
import { tryWorkers, type Refusals } from './admission.js';
import { autoscalerOf, roleBindings, roles } from './autoscaler.js';
import { exchangeOf } from './exchange.js';
import { groupsOf, workerPodsOf } from './group.js';
import { headOf } from './head-state.js';
import { shapeHead } from './head.js';
import { headAddress, networkOf } from './network.js';
import { checkNode } from './node.js';
import { reportGroup } from './report.js';
import { creations, decideRoster, deletions } from './scaling.js';
import { specifiedSize } from './size.js';
import { fieldOf } from './worker.js';

const watched: Resource[] = [services, networkPolicies, configMaps, serviceAccounts, roles, roleBindings];

export const rayFeature: Feature<Refusals> = {
  name: 'Ray',
  watches: watched.map((resource) => watchChildren(resource)),
  appliesTo: ({ spec }) => spec.ray !== undefined,
  check({ spec }) {
    checkNode(spec.ray?.head ?? {}, 'spec.ray.head');
    for (const group of spec.ray?.workerGroups ?? []) checkNode(group, fieldOf(group));
  },
  shape: shapeHead,
  observe: tryWorkers,
  plan: planCluster,
};

function planCluster(view: RunView, refusals: Refusals): Plan {
  const { run, now, spec, status } = view;
  const head = headOf(view);
  const groups = groupsOf(view);
  const workerPods = workerPodsOf(view);
  const exchange = spec.ray?.autoscale ? exchangeOf(view, groups) : undefined;
  const autoscaler = spec.ray && exchange ? [exchange.companion, ...autoscalerOf(view, spec.ray)] : [];
  const companions = planCompanions(view, [...networkOf(run), ...autoscaler], [...view.pods, ...workerPods]);

  const decided = groups.map((group) => {
    const next = decideRoster(view, group, head.state, exchange?.request);
    const refusal = refusals.get(group.spec.name);
    const created = head.state === 'same' && !refusal ? creations(view, group, next) : [];
    return { next, created, report: reportGroup(view, group, head.state, next, refusal) };
  });
  const holds = decided.map(({ next }) => next.holdUntil).filter((time) => time > now);
  const reports = decided.map(({ report }) => report);
  const acknowledged = exchange?.request?.sequence ?? status.ray?.acknowledged;

  return {
    hold: companions.hold,
    status: { ray: { address: headAddress(run), ...head.identity, acknowledged, workerGroups: reports } },
    actions: [
      ...groups.flatMap((group) => deletions(group, head.state, now)),
      ...(companions.actions ?? []),
      ...(exchange?.actions ?? []),
      ...decided.flatMap(({ created }) => created),
    ],
    warnings: [
      ...(companions.warnings ?? []),
      ...(exchange?.warnings ?? groups.flatMap((group) => outOfBounds(group.spec))),
    ],
    pods: workerPods,
    wakeAt: holds.length > 0 ? Math.min(...holds) : undefined,
    // Nothing tells us when a quota has room again.
    retry: companions.retry ?? (head.state === 'same' && refusals.size > 0),
  };
}

function outOfBounds(group: WorkerGroup): string[] {
  const [{ replicas }, size] = [group, specifiedSize(group)];
  if (replicas === undefined || replicas === size) return [];
  return [
    `${fieldOf(group)}.replicas is ${replicas}, and held to its ${size < replicas ? 'max' : 'min'}Replicas of ${size}`,
  ];
}
