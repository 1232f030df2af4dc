import type { Pod } from '../../kube/objects.js';
import { containersOf, isActive, isMadeUp, type ContainerView, type Termination } from './containers.js';
import { explainExit, withMemoryKills } from './exit.js';
import type { Failure } from './finding.js';
import { endedByDeletion, interruptionOf, nodeOf } from './interruption.js';
import { withDetail } from './text.js';

/** Why a pod failed, or why one of its containers is being restarted. Being deleted is no failure. */
export function whyPodFailed(pod: Pod, mainContainer: string): Failure | undefined {
  const stopped = whyStopped(pod, mainContainer);
  if (stopped) return { ...stopped, ...traceOf(pod, mainContainer) };
  if (pod.status?.phase === 'Succeeded' || (isActive(pod) && pod.spec.restartPolicy === 'Never')) return undefined;

  // Kubernetes ignores how a sidecar ends. Of the rest, the main container is the likeliest cause.
  const suspects = containersOf(pod).filter(({ kind }) => kind !== 'sidecar');
  const main = suspects.filter(({ spec }) => spec.name === mainContainer);
  const failure = [...main, ...suspects].map((container) => whyContainerFailed(pod, container)).find(Boolean);
  return failure?.reason === 'NonZeroExit' ? { ...failure, message: withMemoryKills(failure.message, [pod]) } : failure;
}

/** Why a pod did not finish its work. Only the caller can tell whether a deletion was the Job's own doing. */
export function whyPodFellShort(pod: Pod, mainContainer: string): Failure | undefined {
  const failure = whyPodFailed(pod, mainContainer);
  const deletion = failure ? undefined : interruptionOf(pod, mainContainer);
  return deletion ? { reason: deletion.reason, message: deletion.message, ...traceOf(pod, mainContainer) } : failure;
}

/** What the cluster did to the pod, which outranks the exit codes that came of it. */
function whyStopped(pod: Pod, mainContainer: string): Failure | undefined {
  if (isActive(pod)) return undefined;
  const { reason, message } = pod.status ?? {};
  if (reason === 'DeadlineExceeded') {
    return { reason: 'TimedOut', message: 'the pod ran for longer than its activeDeadlineSeconds' };
  }
  const interruption = interruptionOf(pod, mainContainer);
  if (interruption?.reason === 'Evicted') return { reason: 'Evicted', message: interruption.message };
  if (pod.status?.phase !== 'Failed' || !message?.startsWith('Pod was rejected')) return undefined;
  const cause = message.replace(/^Pod was rejected:? /, '');
  return { reason: 'StartError', message: withDetail(`${nodeOf(pod)} rejected the pod`, cause) };
}

function whyContainerFailed(pod: Pod, container: ContainerView): Failure | undefined {
  const { state, lastState, name } = container.status;
  if (state?.terminated?.exitCode === 0 && !endedByDeletion(pod, state.terminated)) return undefined;
  const exit = [state?.terminated, lastState?.terminated].find((end) => end && isOwnFailure(pod, end));
  if (!exit) return undefined;
  // While a container waits to restart, its plain log is still that of the instance that failed.
  const previous = exit !== state?.terminated && !state?.waiting;
  const culprit = { pod: pod.metadata.name, container: name, ...(previous && { previous }) };
  return { ...explainExit(container, exit), culprit };
}

function isOwnFailure(pod: Pod, exit: Termination): boolean {
  return exit.exitCode !== 0 && !isMadeUp(exit) && !endedByDeletion(pod, exit);
}

/** The log and exit code that a pod stopped from outside leaves: those of the last container to have got going. */
export function traceOf(pod: Pod, mainContainer: string): Pick<Failure, 'culprit' | 'exitCode'> {
  const started = containersOf(pod).filter(({ status }) => !status.state?.waiting || status.lastState?.terminated);
  const status = (started.find(({ spec }) => spec.name === mainContainer) ?? started.at(-1))?.status;
  if (!status) return {};
  const exit = status.state?.terminated;
  const culprit = { pod: pod.metadata.name, container: status.name };
  return exit && !isMadeUp(exit) ? { culprit, exitCode: exit.exitCode } : { culprit };
}
