// Causes that one healthy node cannot produce. A stand-in writes pod status in the kubelet's words.
import PQueue from 'p-queue';
import { expect, test } from 'vitest';
import { shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { withPod } from '../support/claims.js';

const ns = useNamespace();

const disrupted = (reason, message) => [{ type: 'DisruptionTarget', status: 'True', reason, message }];
const lowOnDisk = 'The node was low on resource: ephemeral-storage.';
const noGpu = "Node didn't have enough resource: nvidia.com/gpu, requested: 1, used: 1, capacity: 1";

test.concurrent.for<any>([
  { name: 'pressure', pod: { reason: 'Evicted', message: lowOnDisk }, reason: 'Evicted', words: lowOnDisk },
  {
    name: 'preemption',
    pod: {
      conditions: disrupted(
        'PreemptionByScheduler',
        'default-scheduler: preempting to accommodate a higher priority pod',
      ),
    },
    reason: 'Evicted',
    words: 'the pod was preempted on node',
  },
  {
    name: 'node-lost',
    pod: { conditions: disrupted('DeletionByPodGC', 'PodGC: node no longer exists') },
    reason: 'Evicted',
    words: 'node no longer exists',
  },
  {
    name: 'rejection',
    pod: { reason: 'OutOfnvidia.com/gpu', message: `Pod was rejected: ${noGpu}` },
    reason: 'StartError',
    words: `rejected the pod: ${noGpu}`,
  },
  { name: 'pod-deadline', pod: { reason: 'DeadlineExceeded' }, reason: 'TimedOut', words: 'activeDeadlineSeconds' },
  { name: 'no-cause', pod: {}, reason: 'BackoffLimitExceeded', words: 'backoff limit' },
])('$name ends as $reason', async ({ name, pod, reason, words }) => {
  const kubelet = standInKubelet(ns);
  await ns.create(shellRun(name, 'true'));
  await kubelet.setStatus(await kubelet.start(name), { phase: 'Failed', ...pod });
  const { status } = await ns.waitForRun(name, 'Failed');
  expect(status).toMatchObject({ reason, message: expect.stringContaining(words) });
});

test('status stays small with 1,000 failed pods', async () => {
  const count = 1000;
  const indexed = { completionMode: 'Indexed', completions: count, parallelism: count, backoffLimitPerIndex: 0 };
  // A scheduler that does not exist spares the real one a thousand pods.
  await ns.create(shellRun('many', 'true', withPod({ schedulerName: 'none' }, { ...indexed, backoffLimit: count })));
  const pods = await ns.waitForPods('many', (pods) => pods.length === count, { timeout: 300_000 });

  const fail = ({ metadata }) => {
    const terminated = { exitCode: 1, reason: 'Error', message: `${metadata.name} `.repeat(20) };
    const containerStatuses = [
      { name: 'main', image: '', imageID: '', ready: false, restartCount: 0, state: { terminated } },
    ];
    return ns.patch('Pod', metadata.name, { status: { phase: 'Failed', containerStatuses } }, 'status');
  };
  await new PQueue({ concurrency: 8 }).addAll(pods.map((pod) => () => fail(pod)));

  const { status } = await ns.waitForRun('many', 'Failed', { timeout: 300_000 });
  expect(status).toMatchObject({ reason: 'NonZeroExit', exitCode: 1 });
  expect(Math.max(...ns.history('many').map((run) => JSON.stringify(run.status).length))).toBeLessThan(8192);
});
