import { expect, test } from 'vitest';
import { condition, shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { withPod } from '../support/claims.js';
import { failsAs } from '../support/interruptions.js';

const ns = useNamespace();
const probed = withPod({ containers: [{ name: 'main', livenessProbe: { exec: { command: ['false'] } } }] });

/** Takes a run's pod to an exit with 0, and its Job to Complete. */
async function exitWithZero(name: string, spec: object) {
  const kubelet = standInKubelet(ns);
  await ns.create(shellRun(name, 'train', spec));
  const pod = await kubelet.start(name, 'main');
  const { jobName } = (await ns.waitForRun(name, 'Running')).status;
  await kubelet.finish(pod);
  await ns.waitFor('Job', jobName, (job) => condition(job, 'Complete'));
  return pod;
}

const unhealthy = { type: 'Warning', reason: 'Unhealthy', message: 'Liveness probe failed: 500' };
const killing = { type: 'Normal', reason: 'Killing', message: 'Stopping container main' };
const evicted = { type: 'Warning', reason: 'Evicted', message: 'Usage exceeds the limit 5Mi' };

test.concurrent.for([
  ['probe', probed, [unhealthy, killing], 'ProbeFailed'],
  ['storage', { resources: { limits: { 'ephemeral-storage': '5Mi' } } }, [evicted], 'Evicted'],
  ['volume', withPod({ volumes: [{ name: 'tmp', emptyDir: { sizeLimit: '5Mi' } }] }), [evicted], 'Evicted'],
] as const)(
  "a stop for a %s is no success, though its Events come after the Job's result",
  async ([run, spec, events, reason]) => {
    const { name, namespace, uid } = (await exitWithZero(run, spec)).metadata;
    const involvedObject = { apiVersion: 'v1', kind: 'Pod', name, namespace, uid };
    for (const event of events) {
      await ns.create({
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { generateName: `${name}-` },
        involvedObject,
        ...event,
      });
    }
    expect((await failsAs(ns, run, reason)).message).toContain(events[0].message);
  },
);

test.concurrent('with no such Events, a run that has a probe succeeds', async () => {
  await exitWithZero('healthy', probed);
  await ns.waitForRun('healthy', { phase: 'Succeeded', exitCode: 0 });
});
