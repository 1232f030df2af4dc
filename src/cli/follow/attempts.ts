import { INDEX_ANNOTATION } from '../../run/diagnosis/success.js';
import type { Pod } from '../../kube/objects.js';
import { mainNameOf } from '../../run/draft.js';
import { CliError } from '../errors.js';

export interface LogChoice {
  rank?: number;
  container?: string;
}

/** One life of a container that has started: a retry is a new pod or, under `restartPolicy: OnFailure`, a restart. */
export interface Attempt {
  id: string;
  pod: Pod;
  container: string;
  previous: boolean;
  ended: boolean;
}

/** The attempts that have a log, oldest first. */
export function attemptsOf(pods: Iterable<Pod>, { rank = 0, container }: LogChoice): Attempt[] {
  // Times are in whole seconds. Of two pods made in one, the earlier attempt is the one that has ended.
  const order = ({ metadata, status }: Pod): string =>
    metadata.creationTimestamp + (status?.phase === 'Failed' ? '0' : '1');
  return [...pods]
    .filter((pod) => Number(pod.metadata.annotations?.[INDEX_ANNOTATION] ?? 0) === rank)
    .sort((a, b) => order(a).localeCompare(order(b)))
    .flatMap((pod) => attemptsIn(pod, container ?? mainNameOf(pod)));
}

function attemptsIn(pod: Pod, container: string): Attempt[] {
  const names = [...(pod.spec.initContainers ?? []), ...pod.spec.containers].map(({ name }) => name);
  if (!names.includes(container)) {
    throw new CliError(`the run has no container ${JSON.stringify(container)}: it has ${names.join(', ')}`);
  }
  const { containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  const status = [...containerStatuses, ...initContainerStatuses].find(({ name }) => name === container);
  const { state, lastState, containerID } = status ?? {};
  const current = (state?.running ?? state?.terminated) ? containerID : undefined;
  const before = lastState?.terminated?.containerID;
  return [
    ...(before && before !== current ? [{ id: before, pod, container, previous: true, ended: true }] : []),
    ...(current ? [{ id: current, pod, container, previous: false, ended: !state?.running }] : []),
  ];
}
