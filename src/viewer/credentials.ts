import type { ViewerSpec } from '../api/viewer.js';
import type { EnvVar, PodSpec } from '../kube/objects.js';
import type { Draft } from '../run/draft.js';
import { referencesOf } from '../run/env.js';
import { mountUnder } from './logdir.js';
import { CONTAINER } from './names.js';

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
