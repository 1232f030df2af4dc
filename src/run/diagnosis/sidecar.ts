import type { Pod } from '../../kube/objects.js';
import { containersOf, isActive } from './containers.js';
import type { Finding } from './finding.js';

/** A Job ends when all of a pod's containers have, so one that serves for ever keeps it from ending. */
export function lingeringSidecar(pod: Pod, mainContainer: string): Finding | undefined {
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
