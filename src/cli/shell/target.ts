import { GROUP_LABEL } from '../../api/distributed.js';
import { attemptNumberOf, hasEnded, type ProjectRun } from '../../api/kinds.js';
import { isDeleting, isLive, type Container, type Pod } from '../../kube/objects.js';
import { pods } from '../../kube/resources.js';
import { containersOf } from '../../workload/diagnosis/containers.js';
import { attemptOfPod, rankOfPod } from '../../workload/logs/pods.js';
import { mainNameOf } from '../../workload/pod.js';
import { stateOf } from '../follow/watcher.js';
import { CliError } from '../output.js';
import { containerNamed, podsOf } from '../pods.js';
import type { Session } from '../session.js';

export interface PodChoice {
  rank?: number;
  worker?: string;
  container?: string;
}

export interface Target {
  pod: Pod;
  container: Container;
}

export async function findTarget({ client, namespace }: Session, run: ProjectRun, choice: PodChoice): Promise<Target> {
  const query = podsOf(run, choice.worker === undefined ? 'main' : 'worker');
  return chooseTarget(run, await client.list(pods, namespace, { query }), choice);
}

/** It goes by the pods and not the phase: a rank or an init container can run while the run is still pending. */
export function chooseTarget(run: ProjectRun, found: Pod[], choice: PodChoice): Target {
  const { name } = run.metadata;
  const { phase } = run.status ?? {};
  if (hasEnded(phase))
    throw new CliError(`${name} has ended (${phase}), so it has no running pod: see \`projectrun logs ${name}\``);
  if (phase === 'Suspended') throw new CliError(`${name} has no running pod: ${whyNot(run)}`);

  const current = found.filter((pod) => attemptOfPod(pod) >= attemptNumberOf(run.status ?? {}));
  const chosen = choice.worker === undefined ? ofRank(current, choice.rank ?? 0) : workers(run, current, choice.worker);
  const live = chosen.filter((pod) => isLive(pod) && !isDeleting(pod));
  const containers = live.map((pod) => ({ pod, ...containerIn(pod, choice.container ?? mainNameOf(pod)) }));
  const { pod, container } = containers.find(({ isRunning }) => isRunning) ?? {};
  if (pod && container) return { pod, container };

  const [idle] = containers;
  if (idle) {
    const subject = `container "${idle.container.name}" of pod ${idle.pod.metadata.name}`;
    throw new CliError(`${subject} is not running: ${whyNot(run)}`);
  }
  const which = choice.rank === undefined ? '' : ` of rank ${choice.rank}`;
  throw new CliError(`${name} has no running ${choice.worker ? 'worker' : 'pod'}${which}: ${whyNot(run)}`);
}

function whyNot(run: ProjectRun): string {
  const { name } = run.metadata;
  if (run.status?.phase === 'Running') return `see \`projectrun describe ${name}\``;
  if (run.spec.suspend) return `the run is suspended; \`projectrun resume ${name}\` starts it again`;
  return `the run is ${stateOf({ run, deleted: false }).slice(`${name}: `.length)}`;
}

function ofRank(all: Pod[], rank: number): Pod[] {
  const highest = Math.max(...all.map(rankOfPod));
  if (all.length > 0 && rank > highest)
    throw new CliError(`the run has no pod of rank ${rank}: its highest is ${highest}`);
  return all.filter((pod) => rankOfPod(pod) === rank);
}

function workers({ spec, status }: ProjectRun, all: Pod[], wanted: string): Pod[] {
  const groups = (status?.resolvedSpec ?? spec).ray?.workerGroups?.map(({ name }) => name) ?? [];
  const found = all.filter(({ metadata }) => metadata.name === wanted || metadata.labels?.[GROUP_LABEL] === wanted);
  if (found.length > 0 || groups.includes(wanted)) return found;
  if (groups.length === 0) throw new CliError('the run has no Ray workers: leave out --worker');
  throw new CliError(
    `the run has no worker ${JSON.stringify(wanted)}: name a worker's pod, or a group (${groups.join(', ')})`,
  );
}

function containerIn(pod: Pod, name: string): { container: Container; isRunning: boolean } {
  return {
    container: containerNamed(pod, name),
    isRunning: containersOf(pod).some(({ spec, status }) => spec.name === name && status.state?.running),
  };
}
