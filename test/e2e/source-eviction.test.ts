import { expect, test } from 'vitest';
import { BUSYBOX, REGISTRY, shellRun, until, useNamespace } from '../harness/index.js';
import { useGitServer } from '../support/git-server.js';
import { configMap, withPod } from '../support/source-objects.js';

const ns = useNamespace();
const server = useGitServer();
const repository = `${REGISTRY}/evicted`;
const smallDisk = { limits: { 'ephemeral-storage': '1Mi' } };

/** A builder that takes SIGTERM for the end of its work, and reports a digest. */
const politeBuilder = (work: string) => ({
  name: 'build',
  image: BUSYBOX,
  command: [
    'sh',
    '-c',
    `trap 'echo sha256:${'d'.repeat(64)} >/dev/termination-log; exit 0' TERM; ${work}; echo ready; sleep 600 & wait`,
  ],
});

async function submitBuild(name: string, container: object) {
  await ns.create(configMap(name, { file: name }));
  const build = { repository, podTemplate: { spec: { containers: [container] } } };
  await ns.create(shellRun(name, 'true', { source: { configMap: { name } }, build }));
}

test.concurrent('a builder that fills its disk fails the run with that cause, though it exits 0', async () => {
  // The kubelet measures a pod's log far more often than its volumes.
  await submitBuild('full', { ...politeBuilder('yes $(seq 100) | head -c 2000000'), resources: smallDisk });
  const { status } = await ns.waitForRun('full', { phase: 'Failed', reason: 'BuildFailed' });
  expect(status.message).toMatch(/evicted.*ephemeral.*storage.*1Mi.*build\.podTemplate/);
  expect(status.build.image).toBeUndefined();
});

test.concurrent('so does the pod that prepares', async () => {
  const command = ['sh', '-c', 'yes $(seq 100) | head -c 2000000; exec sleep 600'];
  const template = withPod({ initContainers: [{ name: 'projectrun-source', command, resources: smallDisk }] });
  await ns.create(shellRun('clone', 'true', { ...template, source: { git: { url: `${server.web.http}/stalled/x` } } }));
  const { status } = await ns.waitForRun('clone', { phase: 'Failed', reason: 'SourceFailed' });
  expect(status.message).toMatch(/evicted.*ephemeral.*storage.*1Mi.*projectrun-source/);
});

test.concurrent('a builder that is drained away starts again, says why, and is not believed', async () => {
  await submitBuild('drained', politeBuilder('true'));
  const { jobName } = (await ns.waitForRun('drained', (run) => run.status.build?.jobName)).status.build;
  const pods = { 'job-name': jobName };
  const [pod] = await ns.waitForList('Pod', pods, ([first]) => first?.status.phase === 'Running');
  await until('its trap', async () => (await ns.podLog(pod)).includes('ready'));
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod.metadata.name } };
  await ns.request('POST', ns.path('Pod', `${pod.metadata.name}/eviction`), eviction);

  await ns.waitForList('Pod', pods, (all) => all.some(({ metadata }) => metadata.uid !== pod.metadata.uid));
  await ns.waitForGone('Pod', pod.metadata.name);
  const { status } = await ns.waitForRun('drained', (run) => run.status.warnings && !/again/.test(run.status.message));
  expect(status).toMatchObject({
    phase: 'Pending',
    warnings: [expect.stringMatching(/^Build: the build started again: .*evicted.*Eviction API/)],
  });
  expect(status.build.image).toBeUndefined();
});
