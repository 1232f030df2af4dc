import QuickLRU from 'quick-lru';
import type { KubeClient } from '../kube/client.js';
import type { KubeObject } from '../kube/objects.js';
import { allow, namespaces } from '../kube/resources.js';

const UID_RANGE = 'openshift.io/sa.scc.uid-range';

export const assignedUserPermission = allow(
  namespaces,
  ['get'],
  'Learn which user IDs OpenShift lets the pods of a namespace have.',
);

/** Not for long, since a namespace can be made anew under its name. */
const known = new WeakMap<KubeClient, QuickLRU<string, number | undefined>>();

/** The user that OpenShift gives a namespace's pods. It refuses a pod that names one outside that user's range. */
export async function assignedUser(client: KubeClient, { metadata }: KubeObject): Promise<number | undefined> {
  const users = known.get(client) ?? new QuickLRU<string, number | undefined>({ maxSize: 1000, maxAge: 60_000 });
  known.set(client, users);
  if (!users.has(metadata.namespace)) {
    const namespace = await client.get(namespaces, { namespace: '', name: metadata.namespace });
    const [first] = /^\d+/.exec(namespace.metadata.annotations?.[UID_RANGE] ?? '') ?? [];
    users.set(metadata.namespace, first === undefined ? undefined : Number(first));
  }
  return users.get(metadata.namespace);
}
