import { posix } from 'node:path';
import * as z from 'zod';
import { runViewers, type RunViewer } from '../../api/kinds.js';
import { checkQuantities, InvalidSpec } from '../../api/values.js';
import { childName, soleOwner } from '../../controller/children.js';
import type { Container, Deployment, Manifest, PodSpec } from '../../kube/objects.js';
import { mergeEnv } from '../../workload/env.js';
import { overlay } from '../../workload/overlay.js';
import { literal, type PodTemplate } from '../../workload/pod.js';
import { pinned, type Placement } from './placement.js';
import {
  badLogdir,
  CONTAINER,
  digestOf,
  mountUnder,
  parseLogdir,
  PORT,
  VIEWER_UID_LABEL,
  viewerLabels,
} from './spec.js';

/** The API server fills a template with defaults, so these two stand for it when we compare. */
const TEMPLATE_DIGEST = 'projectrun.dev/template-digest';
const PINNED_TO = 'projectrun.dev/pinned-to';

export interface DeploymentManifest extends Manifest {
  spec: { replicas: number; template: PodTemplate; [field: string]: unknown };
}

function metadataOf(viewer: RunViewer): Manifest['metadata'] {
  const { namespace } = viewer.metadata;
  return {
    name: childName(viewer),
    namespace,
    labels: viewerLabels(viewer),
    ownerReferences: [soleOwner(runViewers, viewer)],
  };
}

function selectorOf({ metadata }: RunViewer): Record<string, string> {
  return { [VIEWER_UID_LABEL]: metadata.uid };
}

/** TensorBoard has no login, so only its own namespace may connect. */
export function networkPolicyOf(viewer: RunViewer): Manifest {
  const ingress = [{ from: [{ podSelector: {} }] }];
  return {
    metadata: metadataOf(viewer),
    spec: { podSelector: { matchLabels: selectorOf(viewer) }, policyTypes: ['Ingress'], ingress },
  };
}

export function serviceOf(viewer: RunViewer): Manifest {
  const ports = [{ name: 'http', port: PORT, targetPort: PORT }];
  return { metadata: metadataOf(viewer), spec: { type: 'ClusterIP', selector: selectorOf(viewer), ports } };
}

export function deploymentOf(
  viewer: RunViewer,
  template: PodTemplate,
  placement: Placement,
  replicas: number,
): DeploymentManifest {
  const annotations = { [TEMPLATE_DIGEST]: digestOf(template), [PINNED_TO]: placement.node ?? '' };
  return {
    metadata: { ...metadataOf(viewer), annotations },
    spec: {
      replicas,
      // Two pods at once could not both have a ReadWriteOnce claim.
      strategy: { type: 'Recreate' },
      revisionHistoryLimit: 0,
      selector: { matchLabels: selectorOf(viewer) },
      template: { ...template, spec: pinned(template.spec, placement) },
    },
  };
}

export function pinOf(deployment: Deployment | undefined): string | undefined {
  return deployment?.metadata.annotations?.[PINNED_TO];
}

export function isUpToDate(deployment: Deployment, wanted: DeploymentManifest): boolean {
  const isSame = (key: string): boolean =>
    deployment.metadata.annotations?.[key] === wanted.metadata.annotations?.[key];
  return deployment.spec?.replicas === wanted.spec.replicas && isSame(TEMPLATE_DIGEST) && isSame(PINNED_TO);
}

const CLAIM_VOLUME = 'tensorboard-logs';
const CLAIM_PATH = '/tensorboard-logs';
const UNPRIVILEGED_USER = 65532;

const list = z.array(z.unknown()).optional();
const mounts = z.array(z.object({ mountPath: z.string() })).optional();
const containerShape = z.object({ name: z.string(), args: list, envFrom: list, volumeMounts: mounts });
/** The parts of `podTemplate` that are read here. The API server checks the rest. */
const templateShape = z.object({
  metadata: z.object({}).optional(),
  spec: z.object({ containers: z.array(containerShape).optional(), volumes: list, tolerations: list }).optional(),
});

/** The pod that runs TensorBoard, in its first container. */
export function viewerPod(viewer: RunViewer, defaultImage: string): PodTemplate {
  const { logdir, image, env, envFrom = [], resources, podTemplate } = viewer.spec;
  checkQuantities(viewer.spec, 'spec');
  const { data: given, error } = templateShape.safeParse(podTemplate ?? {});
  const [issue] = error?.issues ?? [];
  if (issue) throw new InvalidSpec(`spec.podTemplate.${issue.path.join('.')}: ${issue.message}`);

  const name = given?.spec?.containers?.some((each) => each.name === 'main') ? 'main' : CONTAINER;
  const template = overlay(basePod(name, defaultImage), podTemplate, 'spec.podTemplate');
  const { metadata, spec: pod } = template;
  const [main = { name }] = pod.containers;
  metadata.labels = { ...metadata.labels, ...viewerLabels(viewer) };
  main.image = image ?? main.image;
  main.args = [...reachLogs(logdir, pod, main), `--port=${PORT}`, '--bind_all', ...(main.args ?? [])];
  main.env = mergeEnv(main.env, env);
  main.envFrom = [...(main.envFrom ?? []), ...envFrom];
  main.resources = (resources as Container['resources']) ??
    main.resources ?? { requests: { cpu: '10m', memory: '256Mi' } };
  const runAsNonRoot = (main.securityContext?.runAsUser ?? pod.securityContext?.runAsUser) !== 0;
  main.securityContext = { runAsNonRoot, ...main.securityContext };
  return template;
}

/** It passes the `restricted` Pod Security level. */
function basePod(name: string, image: string): PodTemplate {
  const container: Container = {
    name,
    image,
    command: ['tensorboard'],
    env: [],
    ports: [{ name: 'http', containerPort: PORT }],
    readinessProbe: { httpGet: { path: '/data/environment', port: PORT }, periodSeconds: 2, timeoutSeconds: 10 },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  };
  return {
    metadata: { labels: {} },
    spec: {
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 5,
      securityContext: { runAsUser: UNPRIVILEGED_USER, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [container],
    },
  };
}

/** Mounts the logs where that is needed, and returns the flags that point TensorBoard at them. */
function reachLogs(text: string, pod: PodSpec, main: Container): string[] {
  const logdir = parseLogdir(text);
  const flag = (place: string): string => `--logdir=${literal(place)}`;
  // The fast loader is a program of its own, which knows fewer stores and fewer kinds of credentials.
  if (logdir.kind === 'url') return [flag(logdir.url), '--load_fast=false'];
  if (logdir.kind === 'path') {
    if (mountUnder(logdir.path, main)) return [flag(logdir.path)];
    throw badLogdir(text, 'lies on no volume of podTemplate: write pvc://claim/path, or a URL');
  }
  // The whole claim, since the kubelet would create a missing subPath as root, where the run could then not write.
  // Only the mount is read-only: the volume may be staged once for both the viewer and the run.
  pod.volumes = [...(pod.volumes ?? []), { name: CLAIM_VOLUME, persistentVolumeClaim: { claimName: logdir.claim } }];
  main.volumeMounts = [...(main.volumeMounts ?? []), { name: CLAIM_VOLUME, mountPath: CLAIM_PATH, readOnly: true }];
  return [flag(posix.join(CLAIM_PATH, logdir.path))];
}
