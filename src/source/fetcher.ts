import { posix } from 'node:path';
import type { Container, EnvVar, Volume } from '../kube/objects.js';
import { literal, type PodTemplate } from '../run/draft.js';
import { overlay } from '../run/overlay.js';
import { FETCHER } from '../run/resources.js';

/** Where MLflow's own images have the code. It lies below the mount, so that the fetching user owns the folder. */
const CODE_DIR = '/mlflow/projects/code';
export const codeMount = { name: FETCHER, mountPath: posix.dirname(CODE_DIR) };

/** The one unprivileged user that Alpine, Debian and Fedora all know. */
export const NOBODY = 65534;

/** A container that fills `CODE_DIR`, and what its pod needs for that. */
export interface Fetcher {
  container: Container;
  volumes: Volume[];
  annotations?: Record<string, string>;
}

export function projectDir(subPath = ''): string {
  return posix.resolve(CODE_DIR, subPath);
}

/** Runs one of our scripts. Users' text reaches it only through `variables`, and so stays text. */
export function scriptContainer(name: string, image: string, script: string, variables: Variables): Container {
  return {
    name,
    image,
    command: ['sh', '-c', literal(script), name],
    env: envOf({ SOURCE_DIR: CODE_DIR, ...variables }),
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

type Variables = Record<string, string | undefined>;

export function envOf(variables: Variables): EnvVar[] {
  return Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : { name, value: literal(value) },
  );
}

/** A fetcher's container. It passes the `restricted` Pod Security level, unless the run itself asks for root. */
export function fetcherContainer(image: string, script: string, variables: Variables, user: number): Container {
  return {
    ...scriptContainer(FETCHER, image, script, variables),
    resources: { requests: { cpu: '10m', memory: '64Mi' }, limits: { cpu: '1', memory: '1Gi' } },
    securityContext: {
      runAsUser: user,
      runAsNonRoot: user !== 0,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
}

/** Adds the fetcher's volumes to a pod, and returns its container with the run's own settings for it laid over. */
export function install(template: PodTemplate, fetcher: Fetcher, settings: Container | undefined): Container {
  const { spec, metadata } = template;
  const own = spec.volumes ?? [];
  const code = own.some(({ name }) => name === FETCHER) ? [] : [{ name: FETCHER, emptyDir: {} }];
  spec.volumes = [...own, ...code, ...fetcher.volumes];
  if (fetcher.annotations) metadata.annotations = { ...metadata.annotations, ...fetcher.annotations };
  return overlay(fetcher.container, settings, `jobTemplate.spec.template.spec.initContainers[${FETCHER}]`);
}
