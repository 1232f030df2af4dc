import { describe, expect, test } from 'vitest';
import { bashImage, projectRun, shellRun, until, useNamespace } from '../harness/index.js';
import { withPod } from '../support/claims.js';
import { rayImage } from '../support/distributed.tools.js';
import { evict, failsAs, INTERRUPTIONS, interruptions, isHeld, SAVES_AND_EXITS } from '../support/interruptions.js';
import { trackedIn } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';

const ns = useNamespace();
const patient = withPod({ terminationGracePeriodSeconds: 30 });

/** Starts a run, and returns its pods once each has set its trap. */
async function training(run: any, count = 1) {
  const { name } = run.metadata;
  await ns.create(run);
  const pods = await ns.waitForPods(
    name,
    (all) => all.filter((pod) => pod.status.phase === 'Running').length === count,
  );
  await until('the traps', async () => (await ns.logs(name)).match(/^training$/gm)?.length === count);
  return pods.sort((a: any, b: any) => a.metadata.name.localeCompare(b.metadata.name));
}

describe.concurrent.for(INTERRUPTIONS)('a program that exits with 0 on SIGTERM fails as %s', (reason) => {
  const named = (kind: string) => `${kind}-${reason.toLowerCase()}`;
  const interrupt = (pod: any) => interruptions[reason](ns, pod);

  test('as a command, and in MLflow too', async () => {
    const name = named('command');
    await mlflowServer.start();
    const [pod] = await training(shellRun(name, SAVES_AND_EXITS, { ...patient, tracking: { experiment: ns.name } }));
    await interrupt(pod);
    expect(await failsAs(ns, name, reason)).toMatchObject({ exitCode: 0, attempts: 1 });
    expect((await trackedIn(ns, name, 'Failed')).record.status).toBe('FAILED');
  });

  test('as a project', async () => {
    const name = named('project');
    const mlproject = JSON.stringify({ entry_points: { main: { command: `sh -c '${SAVES_AND_EXITS}'` } } });
    const [pod] = await training(projectRun(name, { image: bashImage.ref, project: { mlproject } }));
    await interrupt(pod);
    await failsAs(ns, name, reason);
  });

  test('once it has used its retries', async () => {
    const name = named('retries');
    const [first] = await training(shellRun(name, SAVES_AND_EXITS, { ...patient, retries: 1 }));
    await interrupt(first);
    const isNext = (pod: any) => pod.metadata.uid !== first.metadata.uid && pod.status.phase === 'Running';
    const second = (await ns.waitForPods(name, (pods) => pods.some(isNext))).find(isNext);
    await until('the trap', async () => (await ns.podLog(second)).includes('training'));
    await interrupt(second);
    expect(await failsAs(ns, name, reason)).toMatchObject({ attempts: 2 });
  });

  test('as one rank, which is named, and the others are stopped', async () => {
    const name = named('rank');
    const ranks = await training(shellRun(name, SAVES_AND_EXITS, { ...patient, torch: { nodes: 2 } }), 2);
    await interrupt(ranks[1]);
    const status = await failsAs(ns, name, reason);
    expect(status).toMatchObject({ torch: { failedRank: 1 }, message: expect.stringMatching(/^rank 1 failed first/) });
    expect(await ns.pods(name)).toEqual([]);
  });
});

describe.concurrent('so does', () => {
  test("Ray's driver", async () => {
    const [pod] = await training(shellRun('driver', SAVES_AND_EXITS, { ...patient, image: rayImage.ref, ray: {} }));
    await evict(ns, pod);
    await failsAs(ns, 'driver', 'Evicted');
  });

  test('a pod that is deleted by force', async () => {
    const [pod] = await training(shellRun('forced', SAVES_AND_EXITS, patient));
    await ns.delete('Pod', pod.metadata.name, { gracePeriodSeconds: 0 });
    await failsAs(ns, 'forced', 'PodDeleted');
  });

  test('a pod that passes its own limit on storage', async () => {
    const script = 'trap "exit 0" TERM; head -c 20000000 /dev/zero >/tmp/big; sleep 600 & wait';
    await ns.create(shellRun('full', script, { ...patient, resources: { limits: { 'ephemeral-storage': '5Mi' } } }));
    expect((await failsAs(ns, 'full', 'Evicted')).message).toContain('ephemeral local storage');
  });
});

describe.concurrent('a program whose liveness probe fails', () => {
  const probed = (failureThreshold: number) => {
    const livenessProbe = { exec: { command: ['false'] }, periodSeconds: 1, failureThreshold };
    return withPod({ terminationGracePeriodSeconds: 30, containers: [{ name: 'main', livenessProbe }] });
  };

  test('is no success if it is stopped for that', async () => {
    await ns.create(shellRun('unhealthy', SAVES_AND_EXITS, probed(3)));
    expect((await failsAs(ns, 'unhealthy', 'ProbeFailed')).message).toContain('Liveness probe failed');
  });

  test('is one if it finishes first', async () => {
    await ns.create(shellRun('slow', 'sleep 4', probed(100)));
    await ns.waitForRun('slow', 'Succeeded');
    expect(
      (await ns.list('Event')).some((event) => /slow/.test(event.metadata.name) && event.reason === 'Unhealthy'),
    ).toBe(true);
  });
});

describe.concurrent('a pod is released', () => {
  test('when its run is deleted', async () => {
    await training(shellRun('deleted', SAVES_AND_EXITS, patient));
    await ns.delete('ProjectRun', 'deleted');
    await ns.waitForPods('deleted', (pods) => pods.length === 0);
  });

  test('when its program has ended, so that deleting it for a sidecar that lingers fails nothing', async () => {
    const proxy = { name: 'proxy', image: bashImage.ref, command: ['sh', '-c', SAVES_AND_EXITS] };
    const spec = withPod({ terminationGracePeriodSeconds: 30, containers: [{ name: 'main' }, proxy] });
    await ns.create(shellRun('lingering', 'true', spec));
    await ns.waitForRun('lingering', { reason: 'SidecarStillRunning' });
    const [pod] = await ns.waitForPods('lingering', (pods) => !pods.some(isHeld));
    await until('the trap', async () => (await ns.logs('lingering', 'proxy')).includes('training'));
    await ns.delete('Pod', pod.metadata.name);
    await ns.waitForRun('lingering', 'Succeeded');
  });
});
