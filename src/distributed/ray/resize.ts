import { MAX_REPLICAS, type WorkerGroup } from '../../api/distributed.js';
import { InvalidSpec } from '../../api/invalid-spec.js';
import { hasEnded, type ProjectRun } from '../../api/kinds.js';
import { parseIndexes } from './indexes.js';
import { bounded, specifiedSize } from './size.js';
import { workerPrefix } from './worker.js';

/** What `projectrun scale` was asked. */
export interface Resize {
  group?: string;
  replicas?: number;
  min?: number;
  max?: number;
  remove?: string[];
}

/** The group as it is to be written, and its place in the list. Refuses what the operator would not do as asked. */
export function resize(run: ProjectRun, wish: Resize): { position: number; group: WorkerGroup } {
  const { replicas, min, max, remove = [] } = wish;
  const autoscale = run.spec.ray?.autoscale;
  const before = chooseGroup(run, wish);
  if (hasEnded(run.status?.phase)) throw new InvalidSpec(`run "${run.metadata.name}" has ended`);
  if (autoscale && replicas !== undefined) {
    throw new InvalidSpec(`Ray's autoscaler sizes group "${before.name}": use --min and --max`);
  }

  // A name that is gone, or named already, must not shrink the group a second time.
  const members = membersOf(run, before.name);
  const named = before.workersToDelete?.filter((name) => members.includes(name)) ?? [];
  const leaving = members.filter((name) => remove.includes(name) && !named.includes(name));
  const shrunk = leaving.length > 0 && !autoscale ? specifiedSize(before) - leaving.length : undefined;
  const rebounded = { ...before, minReplicas: min ?? before.minReplicas, maxReplicas: max ?? before.maxReplicas };
  const group = {
    ...rebounded,
    replicas: replicas ?? (shrunk === undefined ? before.replicas : bounded(rebounded, shrunk)),
    ...(leaving.length > 0 && { workersToDelete: [...named, ...leaving] }),
  };
  checkBounds(group, wish);
  return { position: run.spec.ray?.workerGroups?.indexOf(before) ?? 0, group };
}

function checkBounds({ name, minReplicas = 0, maxReplicas = MAX_REPLICAS }: WorkerGroup, wish: Resize): void {
  if (Math.max(wish.replicas ?? 0, minReplicas, maxReplicas) > MAX_REPLICAS) {
    throw new InvalidSpec(`a group has at most ${MAX_REPLICAS} workers`);
  }
  if (minReplicas > maxReplicas) {
    throw new InvalidSpec(`group "${name}" cannot have at least ${minReplicas} and at most ${maxReplicas} workers`);
  }
  if (wish.replicas !== undefined && (wish.replicas < minReplicas || wish.replicas > maxReplicas)) {
    const flag = wish.replicas < minReplicas ? '--min' : '--max';
    throw new InvalidSpec(
      `group "${name}" takes ${minReplicas} to ${maxReplicas} workers: add ${flag} ${wish.replicas}`,
    );
  }
}

function chooseGroup(run: ProjectRun, { group: name, remove = [] }: Resize): WorkerGroup {
  const groups = run.spec.ray?.workerGroups ?? [];
  if (groups.length === 0) throw new InvalidSpec(`run "${run.metadata.name}" has no Ray worker groups`);
  const isOf = (group: WorkerGroup, pod: string): boolean => pod.replace(/\d+$/, '') === workerPrefix(run, group.name);
  const [first] = remove;
  const implied = groups.length === 1 ? groups[0] : groups.find((group) => first !== undefined && isOf(group, first));
  const chosen = name === undefined ? implied : groups.find((group) => group.name === name);
  const stranger = remove.find((pod) => !chosen || !isOf(chosen, pod));
  if (!chosen && (name !== undefined || stranger === undefined)) {
    const problem = name === undefined ? 'has several groups' : `has no group "${name}"`;
    const names = groups.map((group) => group.name).join(', ');
    throw new InvalidSpec(`run "${run.metadata.name}" ${problem}: give --group one of ${names}`);
  }
  if (!chosen || stranger !== undefined) {
    const owner = chosen ? `group "${chosen.name}"` : `run "${run.metadata.name}"`;
    throw new InvalidSpec(`"${stranger ?? ''}" is no worker of ${owner}: status.ray lists them`);
  }
  return chosen;
}

function membersOf(run: ProjectRun, group: string): string[] {
  const indexes = run.status?.ray?.workerGroups?.find(({ name }) => name === group)?.indexes ?? '';
  const prefix = workerPrefix(run, group);
  return parseIndexes(indexes).map((index) => `${prefix}${index}`);
}
