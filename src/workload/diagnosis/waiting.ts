import type { KubeEvent, Pod } from '../../kube/objects.js';
import { containersOf, isActive, millis, podCondition, type PodContainer } from './containers.js';
import { explainExit, whyNotStarted } from './failure.js';
import { stableRuntimeText, withDetail, withPlatformHint, type WaitReason, type WarningOf } from './messages.js';
import { whyRefused } from './refusal.js';

/** Why a pod has not started, if it is more than the moment that every pod needs. */
export function whyPodWaits(pod: Pod, warningOf: WarningOf): WaitReason | undefined {
  if (!isActive(pod)) return undefined;
  return (
    whyUnscheduled(pod) ??
    mostUseful(containersOf(pod).map(whyContainerWaits)) ??
    whySetupWaits(pod, warningOf(pod.metadata.uid)) ??
    whyInitWaits(pod)
  );
}

/** Why a Job or a ReplicaSet waits: for one of its pods, or because it may not create one. */
export function whyWaiting(ownerUid: string, pods: readonly Pod[], warningOf: WarningOf): WaitReason | undefined {
  // By name, so that the answer does not depend on the order of a cache.
  const live = pods.filter(isActive).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  return mostUseful([...live.map((pod) => whyPodWaits(pod, warningOf)), whyNoPod(warningOf(ownerUid), pods)]);
}

function mostUseful(candidates: (WaitReason | undefined)[]): WaitReason | undefined {
  const waits = candidates.filter((wait) => wait !== undefined);
  return waits.find(({ fatal }) => fatal) ?? waits.find(({ reason }) => reason !== 'Starting') ?? waits[0];
}

function whyNoPod(warning: KubeEvent | undefined, pods: readonly Pod[]): WaitReason | undefined {
  if (warning?.reason !== 'FailedCreate') return undefined;
  const refusedAt = millis(warning.series?.lastObservedTime ?? warning.lastTimestamp ?? warning.eventTime);
  const hasCleared = pods.some((pod) => millis(pod.metadata.creationTimestamp) >= refusedAt);
  return hasCleared ? undefined : whyPodRefused(eventText(warning).replace(/^Error creating: /, ''));
}

/** Explains a controller's failure to create a pod, given the API server's answer. */
export function whyPodRefused(answer: string): WaitReason {
  const [, invalid] = /^Pod "[^"]*" is invalid: (.*)/s.exec(answer) ?? [];
  if (invalid === undefined) {
    return whyRefused(answer) ?? { reason: 'Starting', message: withDetail('the pod cannot be created', answer) };
  }
  // A pod is checked more strictly than its template. Most such faults come of a LimitRange or a webhook, and can clear.
  const message = withDetail('the pod is not valid', invalid);
  return /\.image: (Invalid|Required) value/.test(invalid)
    ? { reason: 'InvalidSpec', message, fatal: true }
    : { reason: 'ConfigError', message };
}

/** Why a pod has no node yet. */
function whyUnscheduled(pod: Pod): WaitReason | undefined {
  const gates = pod.spec.schedulingGates?.map(({ name }) => name) ?? [];
  if (gates.length > 0) return { reason: 'Queued', message: `scheduling gates hold the pod: ${gates.join(', ')}` };

  const scheduled = podCondition(pod, 'PodScheduled');
  if (scheduled?.status !== 'False' || pod.spec.nodeName) return undefined;
  const causes = schedulerCauses(scheduled.message ?? '');

  if (causes.some((cause) => cause.includes('unbound immediate PersistentVolumeClaims'))) {
    const claims = pod.spec.volumes?.flatMap(({ persistentVolumeClaim: claim }) => claim?.claimName ?? []) ?? [];
    const which = claims.length > 0 ? `claim ${claims.map((claim) => `"${claim}"`).join(' or ')}` : 'a claim';
    return { reason: 'VolumeError', message: `${which} is not bound to a volume; check its storage class and size` };
  }
  const aboutVolumes = causes.length > 0 && causes.every((cause) => /volume/i.test(cause));
  if (aboutVolumes)
    return { reason: 'VolumeError', message: withDetail('a volume is not available', causes.join('; ')) };
  const explained = causes.map((cause) => cause + requestsFor(pod, cause));
  return { reason: 'Unschedulable', message: withDetail('no node can take the pod', explained.join('; ')) };
}

/**
 * The causes in "0/9 nodes are available: 2 Insufficient cpu, 7 node(s) were unschedulable. preemption: …".
 * Counts are dropped and the order is fixed, or every node that came or went would rewrite every waiting run.
 */
function schedulerCauses(message: string): string[] {
  const [causes = ''] = message.replace(/^0\/\d+ nodes are available: /, '').split(/\.(?: |$)/);
  return causes
    .split(/(?:^|, )\d+ /)
    .filter(Boolean)
    .sort();
}

/** What the pod asks for, of the resource that a cause calls insufficient. */
function requestsFor(pod: Pod, cause: string): string {
  const [, resource] = /^Insufficient (\S+)$/.exec(cause) ?? [];
  if (!resource) return '';
  const containers = [...(pod.spec.initContainers ?? []), ...pod.spec.containers];
  const requests = containers.flatMap(({ name, resources }) => {
    const amount = resources?.requests?.[resource];
    return amount ? [`"${name}" asks for ${amount}`] : [];
  });
  return requests.length > 0 ? ` (${requests.join(', ')})` : '';
}

/** Why the kubelet cannot create a container. */
function whyContainerWaits({ label, spec, status }: PodContainer): WaitReason | undefined {
  const { reason, message = '' } = status.state?.waiting ?? {};
  const image = JSON.stringify(spec.image);
  switch (reason) {
    case 'InvalidImageName': {
      const cause = message.replace(/^.*couldn't parse image (?:name|reference) ".*?": /, '');
      return {
        reason: 'InvalidSpec',
        message: withDetail(`image ${image} of ${label} is not valid`, cause),
        fatal: true,
      };
    }
    case 'ErrImagePull':
    case 'ImagePullBackOff':
    case 'ErrImageNeverPull':
    case 'ImageInspectError':
    case 'RegistryUnavailable':
    case 'SignatureValidationFailed':
      return {
        reason: 'ImagePullFailed',
        message: withPlatformHint(withDetail(`cannot pull image ${image}`, pullCause(message))),
      };
    case 'CreateContainerError':
      return whyNotCreated(label, message);
    case 'CreateContainerConfigError':
      return { reason: 'ConfigError', message: withDetail(`${label} cannot be created`, stableRuntimeText(message)) };
    default:
      return undefined;
  }
}

/** containerd finds a bad command when it starts the container, and the pod fails. CRI-O does when it creates it, and tries for ever. */
const BAD_COMMAND =
  /executable file .*not found|exec: ".*": (stat |permission denied|is a directory)|open executable: |exec format error|no command specified/i;

function whyNotCreated(label: string, said: string): WaitReason {
  const cause = stableRuntimeText(said);
  if (BAD_COMMAND.test(cause)) return { ...whyNotStarted(label, said), fatal: true };
  const isBusy = /name is reserved|is reserved for|context deadline exceeded|timing out in CRI-O/.test(cause);
  return isBusy
    ? { reason: 'Starting', message: `the node is slow to create ${label}` }
    : { reason: 'ConfigError', message: withDetail(`${label} cannot be created`, cause) };
}

/** The same text whether the kubelet has just tried or is backing off, without the image's name three times more. */
function pullCause(message: string): string {
  return stableRuntimeText(message)
    .replace(/^Back-off pulling image "[^"]*"(: \w+: )?/, '')
    .replace(/failed to (pull and unpack image|resolve reference) "[^"]*": /g, '')
    .replace(/^\S+: not found$/, 'not found')
    .replace(
      /unable to pull image or OCI artifact: pull image err: |initializing source \S+: |; artifact err: .*/gs,
      '',
    )
    .replace(/^reading manifest \S+ in \S+: /, '')
    .replace(/^.*short name mode is enforcing.*/s, 'the node wants its full name, with a registry such as docker.io/');
}

const volumeWarnings = ['FailedMount', 'FailedAttachVolume', 'FailedMapVolume'];
const sandboxWarnings = ['FailedCreatePodSandBox', 'NetworkNotReady', 'FailedPrepareDynamicResources'];

/** Why the kubelet cannot set up a pod's volumes or network. Only Events tell, and they outlast their cause. */
function whySetupWaits(pod: Pod, warning: KubeEvent | undefined): WaitReason | undefined {
  const isSetUp =
    podCondition(pod, 'PodReadyToStartContainers')?.status === 'True' ||
    containersOf(pod).some(({ status }) => !status.state?.waiting);
  if (isSetUp || !warning?.reason) return undefined;
  const text = stableRuntimeText(eventText(warning));

  if (volumeWarnings.includes(warning.reason)) {
    const [, volume, cause] = /^\S+ failed for volume ("[^"]*") ?: (.*)/s.exec(text) ?? [];
    const summary = `${volume ? `volume ${volume}` : 'a volume'} cannot be mounted`;
    return { reason: 'VolumeError', message: withDetail(summary, cause ?? text) };
  }
  if (!sandboxWarnings.includes(warning.reason)) return undefined;
  return { reason: 'Starting', message: withDetail('the node cannot set up the pod', text) };
}

/** The init container or sidecar that the main containers wait for. */
function whyInitWaits(pod: Pod): WaitReason | undefined {
  if (pod.status?.phase !== 'Pending') return undefined;
  const blocking = containersOf(pod).find(({ kind, status }) =>
    kind === 'sidecar' ? !status.started : kind === 'init container' && status.state?.terminated?.exitCode !== 0,
  );
  if (!blocking) return undefined;
  const exit = blocking.status.state?.terminated ?? blocking.status.lastState?.terminated;
  if (exit) return { reason: 'Starting', message: explainExit(blocking, exit).message };
  return blocking.status.state?.running && { reason: 'Starting', message: `waiting for ${blocking.label}` };
}

/** An Event's message, without the mark that it gets once it has come ten times. */
function eventText(event: KubeEvent): string {
  return (event.message ?? '').replace(/^\(combined from similar events\): /, '');
}

/** A Job ends when all of a pod's containers have, so one that serves for ever keeps it from ending. */
export function lingeringSidecar(pod: Pod, mainContainer: string): WaitReason | undefined {
  const containers = containersOf(pod).filter(({ kind }) => kind === 'container');
  const exit = containers.find(({ spec }) => spec.name === mainContainer)?.status.state?.terminated;
  const willRestart = exit?.exitCode !== 0 && pod.spec.restartPolicy !== 'Never';
  const running = containers.filter(({ status }) => status.state?.running).map(({ spec }) => `"${spec.name}"`);
  if (!isActive(pod) || !exit || willRestart || running.length === 0) return undefined;
  return {
    reason: 'SidecarStillRunning',
    message:
      `container "${mainContainer}" exited with code ${exit.exitCode}, but the pod stays up for ${running.join(', ')}; ` +
      'a sidecar belongs in initContainers, with restartPolicy: Always',
  };
}
