import { posix } from 'node:path';
import type { ViewerSpec } from '../../api/viewer.js';
import {
  badLogdir,
  CONTAINER,
  DEFAULT_EXPIRY,
  formatLogdir,
  mountUnder,
  parseLogdir,
  type Logdir,
} from '../../kinds/viewer/spec.js';
import type { EnvVar, PodSpec } from '../../kube/objects.js';
import { referencesOf } from '../../workload/env.js';
import type { Draft } from '../../workload/pod.js';

type RunPod = Pick<Draft, 'pod' | 'main'>;

/**
 * The viewer that a run asks for. It takes no more from the run than starting and reading the logs need, so that
 * the runs of a sweep come to the same one. Throws `InvalidSpec` when no viewer could reach the logs.
 */
export function wantedViewer(request: { logdir: string; expiresAfter?: string }, run: RunPod): ViewerSpec {
  const given = parseLogdir(request.logdir);
  const logdir = given.kind === 'path' ? onClaim(given.path, run) : given;
  const { env, envFrom, pod } = logdir.kind === 'url' ? credentialsOf(run) : {};
  const imagePullSecrets = run.pod.imagePullSecrets?.length ? run.pod.imagePullSecrets : undefined;
  const spec = { ...pod, imagePullSecrets, securityContext: identityOf(run, logdir) };
  return {
    logdir: formatLogdir(logdir),
    expiresAfter: request.expiresAfter ?? DEFAULT_EXPIRY,
    env,
    envFrom,
    podTemplate: unlessEmpty({ spec: unlessEmpty(spec) }),
  };
}

function onClaim(path: string, { pod, main }: RunPod): Logdir {
  const absolute = posix.isAbsolute(path) ? path : posix.join(main.workingDir ?? '', path);
  const { mount, within = '' } = mountUnder(absolute, main) ?? {};
  const claim = pod.volumes?.find(({ name }) => name === mount?.name)?.persistentVolumeClaim?.claimName;
  if (!mount || !claim) {
    throw badLogdir(path, `lies on no claim of container "${main.name}": mount one there, or give a URL`);
  }
  if (mount.subPathExpr ?? path.includes('$(')) {
    throw badLogdir(path, `depends on variables of the pod: write it as pvc://${claim}/path`);
  }
  return parseLogdir(`pvc://${claim}/${mount.subPath ?? ''}/${within}`);
}

/** The user and groups that the run writes as, which may be the only ones that can read its files. */
function identityOf({ pod, main }: RunPod, logdir: Logdir): PodSpec['securityContext'] {
  const { runAsUser, runAsGroup } = { ...pod.securityContext, ...main.securityContext };
  const { fsGroup, supplementalGroups } = pod.securityContext ?? {};
  if (logdir.kind !== 'claim' || fsGroup === undefined) {
    return unlessEmpty({ runAsUser, runAsGroup, fsGroup, supplementalGroups });
  }
  // An fsGroup would have the kubelet change the owner of every file on the claim.
  return { runAsUser, runAsGroup, supplementalGroups: [...(supplementalGroups ?? []), fsGroup] };
}

function unlessEmpty<T extends object>(fields: T): T | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}

/** What the clients of object stores read. A run's other variables are often its hyperparameters. */
const STORE_VARIABLE =
  /^(AWS|S3|FSSPEC|GOOGLE|GCS|GCE|CLOUDSDK|STORAGE|AZURE|TF_AZURE|OSS|HADOOP|HDFS|KRB5|SSL_CERT)|_CA_BUNDLE$|_PROXY$/i;

export interface Credentials extends Pick<ViewerSpec, 'env' | 'envFrom'> {
  pod?: Partial<PodSpec>;
}

/** Whatever may be letting a run's main container into an object store. */
export function credentialsOf({ pod, main }: Pick<Draft, 'pod' | 'main'>): Credentials {
  const env = storeVariables(main.env ?? []);
  const pointedAt = env.map(({ value = '' }) => mountUnder(value, main)?.mount.name);
  const volumes = (pod.volumes ?? []).filter(
    ({ name, secret, projected, configMap, csi }) =>
      main.volumeMounts?.some((mount) => mount.name === name) &&
      (secret ?? projected ?? ((configMap ?? csi) && pointedAt.includes(name))),
  );
  const volumeMounts = main.volumeMounts?.filter((mount) => volumes.some(({ name }) => name === mount.name));
  return {
    env: env.length > 0 ? env : undefined,
    envFrom: main.envFrom?.length ? main.envFrom : undefined,
    pod: {
      serviceAccountName: pod.serviceAccountName ?? pod.serviceAccount,
      ...(volumes.length > 0 && { volumes, containers: [{ name: CONTAINER, volumeMounts }] }),
    },
  };
}

/** With the variables that they expand, which always come earlier. */
function storeVariables(env: EnvVar[]): EnvVar[] {
  const expanded = new Set<string>();
  const kept: EnvVar[] = [];
  for (const variable of env.toReversed()) {
    const { name, valueFrom } = variable;
    if (!expanded.has(name) && !STORE_VARIABLE.test(name) && valueFrom?.secretKeyRef === undefined) continue;
    kept.push(variable);
    for (const other of referencesOf(variable)) expanded.add(other);
  }
  return kept.reverse();
}
