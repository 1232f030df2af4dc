import { describe, expect, test } from 'vitest';
import { condition, runLabel, shellRun, standInKubelet, until, useNamespace } from '../harness/index.js';
import { withPod } from '../support/claims.js';
import { evict } from '../support/interruptions.js';
import { rayCluster } from '../support/ray.js';

const ns = useNamespace({ others: 2 });
const kubelet = standInKubelet(ns);
/** Here a deleted pod runs on until the test says otherwise. */
const slow = ns.others[0]!;
const slowKubelet = standInKubelet(slow, { confirmDeletions: false });

const variable = (pod: any, name: string) => pod.spec.containers[0].env.find((each: any) => each.name === name)?.value;

async function loseNodeOf(pod: any) {
  const disruption = { type: 'DisruptionTarget', status: 'True', reason: 'DeletionByTaintManager' };
  await slowKubelet.setStatus(pod, { conditions: [{ ...disruption, lastTransitionTime: new Date() }] });
  await slow.delete('Pod', pod.metadata.name);
}

/** What the pod collector does once the Node is deleted. */
async function giveUp(pod: any) {
  await slowKubelet.setStatus(pod, { phase: 'Failed' });
  await slow.delete('Pod', pod.metadata.name, { gracePeriodSeconds: 0 });
}

describe.concurrent('a run', () => {
  test('goes through interruptions, says so in Events and a counter, and keeps few Jobs until its time to live is over', async () => {
    await ns.create(shellRun('spot', 'train', { recovery: { interruptions: 5 } }));
    const pods: any[] = [];
    for (let attempt = 1; attempt <= 4; attempt++) {
      pods.push(await kubelet.start('spot'));
      await ns.waitForRun('spot', { reason: 'Running', attempts: attempt });
      await evict(ns, pods.at(-1));
    }
    const last = await kubelet.start('spot');
    await kubelet.finish(last);
    const { status } = await ns.waitForRun('spot', { phase: 'Succeeded', attempts: 5 });
    expect(status.history.map(({ reason }: any) => reason)).toEqual([...Array(4).fill('Evicted'), 'Completed']);
    expect(status.history[3]).toMatchObject({
      node: 'stand-in',
      exitCode: 143,
      message: expect.stringContaining('1 of 5'),
    });
    expect([...pods, last].map((pod) => variable(pod, 'PROJECTRUN_ATTEMPT'))).toEqual(['1', '2', '3', '4', '5']);
    expect(last.spec.containers[0].image).toBe(`${pods[0].spec.containers[0].image}@${status.image.split('@')[1]}`);
    expect(last.metadata.ownerReferences).toMatchObject([{ name: status.jobName, uid: status.jobUid }]);

    const restarts = async () => (await ns.events('spot')).filter(({ reason }) => reason === 'Restarting');
    await until('an Event for each restart', async () => (await restarts()).length === 4);
    expect(await ns.metrics()).toMatch(/^projectrun_run_restarts_total\{cause="Evicted"\} ([4-9]|\d\d)$/m);
    await ns.waitForList('Job', runLabel('spot'), (jobs) => jobs.length === 3);
    await ns.patch('ProjectRun', 'spot', { spec: { ttlAfterFinished: '0s' } });
    await ns.waitForList('Job', runLabel('spot'), (jobs) => jobs.length === 0);
  });

  test('with no budget starts again only if its program had not started', async () => {
    await ns.create(shellRun('early', 'train'));
    const first = await kubelet.nextPod('early');
    await kubelet.bind(first);
    await ns.delete('Pod', first.metadata.name);
    await evict(ns, await kubelet.start('early'));
    const run = await ns.waitForRun('early', { phase: 'Failed', reason: 'Evicted', attempts: 1 });
    expect(run.status.message).toContain('set recovery.interruptions');
    expect(condition(run, 'Failed').reason).toBe('BackoffLimitExceeded');
  });

  test('takes its budget from its template, and from an edit', async () => {
    const spec = { image: 'busybox', recovery: { interruptions: 1 } };
    await ns.create({
      apiVersion: 'projectrun.dev/v1alpha1',
      kind: 'ProjectRunTemplate',
      metadata: { name: 'spot' },
      spec,
    });
    await ns.create(shellRun('edited', 'train', { templateRef: { name: 'spot' } }));
    await evict(ns, await kubelet.start('edited'));
    const second = await kubelet.start('edited');
    await ns.patch('ProjectRun', 'edited', { spec: { recovery: { interruptions: 2 } } });
    await ns.waitForRun('edited', { observedGeneration: 2 });
    await evict(ns, second);
    await kubelet.finish(await kubelet.start('edited'));
    await ns.waitForRun('edited', { phase: 'Succeeded', attempts: 3 });
  });

  test("queues afresh in Kueue's queue", async () => {
    const labels = { 'kueue.x-k8s.io/queue-name': 'gpus' };
    await ns.create(shellRun('queued', 'train', { recovery: { interruptions: 1 } }, { labels }));
    const admit = async (after?: string) => {
      const { status } = await ns.waitForRun(
        'queued',
        ({ status }) => status.reason === 'Queued' && status.jobName !== after,
      );
      await ns.patch('Job', status.jobName, { spec: { suspend: false } });
      return status.jobName;
    };
    const first = await admit();
    await evict(ns, await kubelet.start('queued'));
    await admit(first);
    await kubelet.finish(await kubelet.start('queued'));
    await ns.waitForRun('queued', { phase: 'Succeeded', attempts: 2 });
  });

  test('gives up its earlier Jobs when a quota has no room for the next', async () => {
    const tight = ns.others[1]!;
    await tight.create({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'jobs' },
      spec: { hard: { 'count/jobs.batch': 1 } },
    });
    await tight.waitFor('ResourceQuota', 'jobs', (quota) => quota.status?.used);
    await tight.create(shellRun('crowded', 'train', { recovery: { interruptions: 1 } }));
    const node = standInKubelet(tight);
    await evict(tight, await node.start('crowded'));
    await node.finish(await node.start('crowded'));
    await tight.waitForRun('crowded', { phase: 'Succeeded', attempts: 2 });
  });

  test("follows its podFailurePolicy's FailJob, though it has retries", async () => {
    const podFailurePolicy = { rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [42] } }] };
    await ns.create(shellRun('policy', 'train', { retries: 3, ...withPod({}, { podFailurePolicy }) }));
    await kubelet.finish(await kubelet.start('policy'), { exitCode: 42 });
    await ns.waitForRun('policy', { phase: 'Failed', attempts: 1 });
  });

  test('of torch starts all ranks again, around the new rank 0', async () => {
    await ns.create(
      shellRun('ranks', 'train', {
        retries: 1,
        torch: { nodes: 2 },
        ...withPod({ terminationGracePeriodSeconds: 600 }),
      }),
    );
    const startRanks = async () =>
      [await kubelet.start('ranks'), await kubelet.start('ranks')].sort((a, b) =>
        a.spec.hostname.localeCompare(b.spec.hostname),
      );
    await kubelet.finish((await startRanks())[1], { exitCode: 3 });
    const [first, second] = await startRanks();
    expect(variable(second, 'PET_MASTER_ADDR')).toBe(`${first.spec.hostname}.${first.spec.subdomain}`);
    expect(variable(second, 'TORCH_ELASTIC_SHUTDOWN_TIMEOUT')).toBe('600');
    await kubelet.finish(first, { exitCode: 4 });
    const { status } = await ns.waitForRun('ranks', { phase: 'Failed', exitCode: 4, torch: { failedRank: 0 } });
    expect(status.history.map(({ message }: any) => message.slice(0, 19))).toEqual([
      'rank 1 failed first',
      'rank 0 failed first',
    ]);
    expect(status.warnings).toBeUndefined();
  });

  test("of Ray gets its next head only once the last one's workers have stopped", async () => {
    const cluster = rayCluster(slow, 'heads');
    const head = await cluster.launch(
      slowKubelet,
      { workerGroups: [{ name: 'cpu' }] },
      { recovery: { interruptions: 1 } },
    );
    const worker = await slowKubelet.start('heads', 'worker');
    await evict(slow, head);
    await slowKubelet.remove(head);
    await slow.waitForRun('heads', ({ status }) => status.message.includes('pods are stopping'));
    await slow.waitFor('Pod', worker.metadata.name, (pod) => pod.metadata.deletionTimestamp);
    expect(await slow.jobs('heads')).toHaveLength(1);

    await slowKubelet.remove(worker);
    await slowKubelet.start('heads', 'main');
    const next = await slowKubelet.start('heads', 'worker');
    const { status } = await slow.waitForRun('heads', { attempts: 2, reason: 'Running' });
    expect(variable(next, 'RAY_ADDRESS')).toBe(`${status.jobName}.${slow.name}.svc:6379`);
    expect((await slow.list('Service', runLabel('heads'))).map(({ metadata }) => metadata.name)).toEqual([
      status.jobName,
    ]);
  });
});

describe.concurrent('on a lost node', () => {
  test('a run waits as NodeLost, and starts again once the pod is given up', async () => {
    await slow.create(shellRun('lost', 'train', { recovery: { interruptions: 1 } }));
    const pod = await slowKubelet.start('lost');
    await loseNodeOf(pod);
    const { status } = await slow.waitForRun('lost', { phase: 'Running', reason: 'NodeLost' });
    expect(status.message).toMatch(/node "stand-in".*delete its Node/);
    expect((await slow.pods('lost')).map(({ metadata }) => metadata.deletionGracePeriodSeconds)).toEqual([1]);
    await giveUp(pod);
    await slowKubelet.finish(await slowKubelet.start('lost'));
    await slow.waitForRun('lost', { phase: 'Succeeded', attempts: 2 });
  });

  test('it says so before Kubernetes evicts the pod, and no longer when the node is back', async () => {
    await slow.create(shellRun('silent', 'train'));
    const pod = await slowKubelet.start('silent');
    const { name, namespace, uid } = pod.metadata;
    const conditions = pod.status.conditions.map((each: any) =>
      each.type === 'Ready' ? { ...each, status: 'False' } : each,
    );
    await slowKubelet.setStatus(pod, { conditions });
    const involvedObject = { apiVersion: 'v1', kind: 'Pod', name, namespace, uid };
    await slow.create({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name },
      involvedObject,
      type: 'Warning',
      reason: 'NodeNotReady',
    });
    await slow.waitForRun('silent', { reason: 'NodeLost' });
    await slowKubelet.setStatus(pod, { conditions: pod.status.conditions });
    await slow.waitForRun('silent', { reason: 'Running' });
  });

  test.for([
    ['again', { interruptions: 1 }, 'Running', { phase: 'Running', attempts: 2 }],
    ['final', {}, 'Stopping', { phase: 'Failed', reason: 'Evicted', torch: { failedRank: 1 } }],
  ] as const)('the other ranks are stopped meanwhile (%s)', async ([name, recovery, phase, after]) => {
    await slow.create(shellRun(name, 'train', { torch: { nodes: 2 }, recovery }));
    const ranks = [await slowKubelet.start(name), await slowKubelet.start(name)];
    const [other, lost] = ranks.sort((a, b) => a.spec.hostname.localeCompare(b.spec.hostname));
    await loseNodeOf(lost);
    await slow.waitFor('Pod', other.metadata.name, (pod) => pod.metadata.deletionTimestamp);
    await slowKubelet.remove(other);
    expect((await slow.waitForRun(name, { phase, reason: 'NodeLost' })).status.message).toContain(
      'rank 1 failed first',
    );
    await giveUp(lost);
    await slow.waitForRun(name, after);
  });
});

describe.concurrent('a rank that fails before its peer shows why', () => {
  const shutDown = {
    conditions: [{ type: 'DisruptionTarget', status: 'True', reason: 'TerminationByKubelet' }],
    phase: 'Failed',
  };

  test.for([
    ['vanished', () => undefined, 'was lost with node "stand-in"'],
    ['shut-down', (pod: any) => slowKubelet.setStatus(pod, shutDown), 'was evicted'],
  ] as const)('is not blamed, and costs no retry: %s', async ([name, reveal, words]) => {
    await slow.create(shellRun(name, 'train', { torch: { nodes: 2 }, retries: 1, recovery: { interruptions: 1 } }));
    const ranks = [await slowKubelet.start(name), await slowKubelet.start(name)];
    const [healthy, struck] = ranks.sort((a, b) => a.spec.hostname.localeCompare(b.spec.hostname));
    await slowKubelet.finish(healthy, { exitCode: 1 });
    await slow.waitForRun(name, { reason: 'Retrying', torch: { failedRank: 0 } });
    await reveal(struck);
    const { status } = await slow.waitForRun(name, (run) => run.status.recovery);
    expect(status.recovery).toMatchObject({ reason: 'Evicted', interruptionsUsed: 1, retriesUsed: 0 });
    expect(status.history[0].message).toContain(`rank 1 failed first: the pod ${words}`);
  });

  test('is blamed if the peer stops as it is told to', async () => {
    await ns.create(shellRun('own-fault', 'train', { torch: { nodes: 2 }, recovery: { interruptions: 1 } }));
    const [crashed] = [await kubelet.start('own-fault'), await kubelet.start('own-fault')];
    await kubelet.finish(crashed, { exitCode: 1 });
    await ns.waitForRun('own-fault', { phase: 'Failed', reason: 'NonZeroExit', exitCode: 1 });
  });
});

describe.concurrent('a budget that makes no sense', () => {
  test.for([
    [{ recovery: { interruptions: -1 } }, /spec.recovery.interruptions.*greater than or equal to 0/],
    [{ recovery: { maxMemory: '64GB' } }, /spec.recovery.maxMemory.*such as 64Gi/],
    [{ recovery: { maxMemory: 0 } }, /spec.recovery.maxMemory.*above 0/],
    [{ silenceTimeout: '0s' }, /spec.silenceTimeout.*above 0/],
  ] as const)('is refused by the API server: %j', async ([spec, message]) => {
    await expect(ns.create(shellRun('senseless', 'train', spec))).rejects.toThrow(message);
  });

  test.for([
    ['unlimited', {}, 'needs a limit'],
    ['below', { limits: { memory: '2Gi' } }, 'below the memory limit of 2Gi'],
  ] as const)('is refused before a Job is made: %s', async ([name, resources, words]) => {
    await ns.create(shellRun(name, 'train', { resources, recovery: { maxMemory: 2 ** 30 } }));
    const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec', jobName: undefined });
    expect(status.message).toMatch(new RegExp(`^spec.recovery.maxMemory .*${words}`));
  });
});
