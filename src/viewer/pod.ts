import { posix } from 'node:path';
import * as z from 'zod';
import { InvalidSpec } from '../api/invalid-spec.js';
import { checkQuantities } from '../api/quantities.js';
import type { RunViewer } from '../api/viewer.js';
import type { Container, PodSpec } from '../kube/objects.js';
import { literal, mergeEnv, type PodTemplate } from '../run/draft.js';
import { overlay } from '../run/overlay.js';
import { badLogdir, mountUnder, parseLogdir } from './logdir.js';
import { CONTAINER, PORT, viewerLabels } from './names.js';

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
