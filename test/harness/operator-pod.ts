import { admin } from './api.js';
import { condition } from './builders.js';
import { OPERATOR, SYSTEM_NAMESPACE } from './install.js';
import { until } from './until.js';

const system = admin(SYSTEM_NAMESPACE);

export const operatorPods = () => system.list('Pod', { 'app.kubernetes.io/name': OPERATOR });

/** Waits until the Deployment's pods are all ready, and none is on its way out. */
export const readyOperatorPods = () =>
  until("the operator's pods", async () => {
    const pods = await operatorPods();
    const ready = (pod: any) => !pod.metadata.deletionTimestamp && condition(pod, 'Ready')?.status === 'True';
    return pods.length > 0 && pods.every(ready) && pods;
  });

export async function operatorPodLog() {
  const logs = (await operatorPods()).map((pod) =>
    system.request('GET', system.path('Pod', `${pod.metadata.name}/log`)),
  );
  return (await Promise.all(logs)).join('');
}

/** The leader's, since a standby does no work to count. */
export async function operatorPodMetrics() {
  const leader = await until('a leader', async () => {
    const { holderIdentity } = (await system.get('Lease', OPERATOR)).spec;
    return (await operatorPods()).find((pod) => holderIdentity.startsWith(`${pod.metadata.name}_`));
  });
  return (await fetch(`http://${leader.status.podIP}:8080/metrics`)).text();
}

export async function restartOperatorPods(signal: NodeJS.Signals = 'SIGTERM') {
  const options = signal === 'SIGKILL' ? { gracePeriodSeconds: 0 } : {};
  for (const pod of await operatorPods()) await system.delete('Pod', pod.metadata.name, options);
  await readyOperatorPods();
}
