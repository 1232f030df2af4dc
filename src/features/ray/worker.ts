import { GROUP_LABEL, type WorkerGroup } from '../../api/distributed.js';
import { InvalidSpec } from '../../api/values.js';
import { childName } from '../../controller/children.js';
import { markAttempt } from '../../kinds/run/attempt-job.js';
import { childMetadata } from '../../kinds/run/children.js';
import type { RunInput } from '../../kinds/run/feature.js';
import { sameJson, type Container, type KubeObject, type Manifest } from '../../kube/objects.js';
import { overlay } from '../../workload/overlay.js';
import { DEFAULT_CONTAINER, FETCHER, INSTALLER, type Draft, type PodTemplate } from '../../workload/pod.js';
import { sameSize } from '../../workload/resources.js';
import { activate, TOOLS } from '../environment/installer.js';
import { takeOverCheckout } from '../source/ownership.js';
import { headAddress, offerOf, runRay, startFlags } from './node.js';

const RAYLET_PORT = 6380;

export function fieldOf(group: WorkerGroup): string {
  return `spec.ray.workerGroups[${group.name}]`;
}

/** A worker's name is this and its number, for which it leaves six digits. */
export function workerPrefix(run: KubeObject, group: string): string {
  return childName(run, `${group}-000000`).slice(0, -6);
}

/** The run's pod, less what is only the driver's, with the group's own settings. */
export function groupTemplate(draft: Draft, group: WorkerGroup): { template: PodTemplate; main: Container } {
  const { name, args, command, startupProbe, readinessProbe, livenessProbe, resources, ...shared } = draft.main;
  const own = { name, ...shared, resources: group.resources ?? resources };
  const { hostname, ...pod } = draft.pod;
  const containers = pod.containers.map((container) => (container === draft.main ? own : container));
  const base = { ...draft.job.spec.template, spec: { ...pod, containers } } as PodTemplate;

  const field = `${fieldOf(group)}.podTemplate`;
  const template: Partial<PodTemplate> = overlay(base, group.podTemplate, field);
  const main = (template.spec as Partial<PodTemplate['spec']> | undefined)?.containers?.find(
    (each) => each.name === name,
  );
  if (!main) throw new InvalidSpec(`${field} removes the container "${name}", in which Ray runs`);
  if (main.command ?? main.args) throw new InvalidSpec(`${field} gives "${name}" a command or args: use startArgs`);
  const stray = Object.keys(template).find((key) => key !== 'metadata' && key !== 'spec');
  if (stray) throw new InvalidSpec(`${field} has the unknown field "${stray}": it takes metadata and spec`);
  fitInitContainers(template as PodTemplate, draft.main, main);
  return { template: template as PodTemplate, main };
}

/** Unless the user has set them, our init containers are as the head is, and would have a small worker scheduled at that size. */
function fitInitContainers({ spec }: PodTemplate, head: Container, worker: Container): void {
  for (const container of spec.initContainers?.filter(({ name }) => [FETCHER, TOOLS, INSTALLER].includes(name)) ?? []) {
    if (sameJson(container.resources, sameSize(head.resources))) container.resources = sameSize(worker.resources);
    if (container.name === INSTALLER && container.image === head.image) container.image = worker.image;
  }
}

export function workerPod(input: RunInput, draft: Draft, group: WorkerGroup, name: string): Manifest {
  const { template, main } = groupTemplate(markAttempt(draft, input), group);
  // A mismatch of versions is left to `ray start`, which says so.
  const script = `until ray health-check --address="$RAY_ADDRESS" --skip-version-check >/dev/null 2>&1 & wait $!; do
  echo "waiting for Ray's head at $RAY_ADDRESS"; sleep 1
done
exec ray start --block --address="$RAY_ADDRESS" --node-manager-port=${RAYLET_PORT} ${startFlags(offerOf(main, group, group.name), group)}`;
  runRay(template.spec, main, script, headAddress(input));
  activate(main, input);
  takeOverCheckout(template.spec, main, input.status.source?.runAsUser);

  // The raylet listens once it has joined. `ray start --block` outlives one that exits with code 0.
  const tcpSocket = { port: RAYLET_PORT };
  main.startupProbe ??= { tcpSocket, periodSeconds: 1, failureThreshold: 2 ** 31 - 1 };
  main.livenessProbe ??= { tcpSocket, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 };

  const ours = childMetadata(input.run, 'worker');
  const theirs = template.metadata as Partial<PodTemplate['metadata']> | undefined;
  const labels = { ...theirs?.labels, ...ours.labels, [GROUP_LABEL]: group.name };
  const annotations = { ...theirs?.annotations, [DEFAULT_CONTAINER]: main.name };
  return {
    metadata: { ...theirs, ...ours, name, labels, annotations, finalizers: undefined },
    spec: { ...template.spec, restartPolicy: 'Never' },
  };
}
