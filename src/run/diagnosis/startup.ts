import type { KubeEvent, Pod } from '../../kube/objects.js';
import { containersOf, podCondition, type ContainerView } from './containers.js';
import { explainExit } from './exit.js';
import type { Finding } from './finding.js';
import { steadyRuntimeText, withDetail } from './text.js';

/** Why the kubelet cannot create a container. */
export function whyContainerWaits({ label, spec, status }: ContainerView): Finding | undefined {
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
      return { reason: 'ImagePullFailed', message: withDetail(`cannot pull image ${image}`, pullCause(message)) };
    case 'CreateContainerConfigError':
    case 'CreateContainerError':
      return { reason: 'ConfigError', message: withDetail(`${label} cannot be created`, steadyRuntimeText(message)) };
    default:
      return undefined;
  }
}

/** The same text whether the kubelet has just tried or is backing off, without the image's name three times more. */
function pullCause(message: string): string {
  return steadyRuntimeText(message)
    .replace(/^Back-off pulling image "[^"]*"(: \w+: )?/, '')
    .replace(/failed to (pull and unpack image|resolve reference) "[^"]*": /g, '')
    .replace(/^\S+: not found$/, 'not found');
}

const volumeWarnings = ['FailedMount', 'FailedAttachVolume', 'FailedMapVolume'];
const sandboxWarnings = ['FailedCreatePodSandBox', 'NetworkNotReady', 'FailedPrepareDynamicResources'];

/** Why the kubelet cannot set up a pod's volumes or network. Only Events tell, and they outlast their cause. */
export function whySetupWaits(pod: Pod, warning: KubeEvent | undefined): Finding | undefined {
  const isSetUp =
    podCondition(pod, 'PodReadyToStartContainers')?.status === 'True' ||
    containersOf(pod).some(({ status }) => !status.state?.waiting);
  if (isSetUp || !warning?.reason) return undefined;
  const text = steadyRuntimeText(eventText(warning));

  if (volumeWarnings.includes(warning.reason)) {
    const [, volume, cause] = /^\S+ failed for volume ("[^"]*") ?: (.*)/s.exec(text) ?? [];
    const summary = `${volume ? `volume ${volume}` : 'a volume'} cannot be mounted`;
    return { reason: 'VolumeError', message: withDetail(summary, cause ?? text) };
  }
  if (!sandboxWarnings.includes(warning.reason)) return undefined;
  return { reason: 'Starting', message: withDetail('the node cannot set up the pod', text) };
}

/** The init container or sidecar that the main containers wait for. */
export function whyInitWaits(pod: Pod): Finding | undefined {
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
export function eventText(event: KubeEvent): string {
  return (event.message ?? '').replace(/^\(combined from similar events\): /, '');
}
