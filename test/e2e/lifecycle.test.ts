import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDir, shellRun, until, useNamespace } from '../harness/index.js';

const ns = useNamespace();
const checkpoints = scratchDir('checkpoints');
const checkpointOf = (name: string) =>
  existsSync(join(checkpoints, name)) && readFileSync(join(checkpoints, name), 'utf8');
const edit = (name: string, spec: object) => ns.patch('ProjectRun', name, { spec });

/** Starts a program that does `onSigterm` when asked to stop. Its /checkpoints outlives the pod. */
async function startTraining(name: string, onSigterm: string, graceSeconds: number) {
  const run = shellRun(
    name,
    `[ -f /checkpoints/${name} ] && echo resumed from "$(cat /checkpoints/${name})" && exit
     trap '${onSigterm}' TERM; echo training; while :; do sleep 1 & wait; done`,
  );
  const pod = run.spec.jobTemplate.spec.template.spec;
  pod.terminationGracePeriodSeconds = graceSeconds;
  pod.volumes = [{ name: 'checkpoints', hostPath: { path: checkpoints } }];
  pod.containers = [{ name: 'main', volumeMounts: [{ name: 'checkpoints', mountPath: '/checkpoints' }] }];
  await ns.create(run);
  await ns.waitForRun(name, 'Running');
  await until('the trap is set', async () => (await ns.logs(name)).includes('training'));
}

/** Saving takes longer than a pod needs to start, and than a deleted Job is given to settle. */
const saveAndExit = (name: string, code: number) => `sleep 10; echo step 42 >/checkpoints/${name}; exit ${code}`;

test.concurrent.for([143, 0])(
  'a suspended program that saves and exits with %d resumes from its checkpoint',
  async (code) => {
    const name = `suspended-${code}`;
    await startTraining(name, saveAndExit(name, code), 60);
    await edit(name, { suspend: true });
    await ns.waitForRun(name, 'Suspended');
    expect(checkpointOf(name)).toBe('step 42\n');
    await ns.waitForPods(name, (pods) => pods.length === 0);

    await edit(name, { suspend: false });
    await ns.waitForRun(name, 'Succeeded');
    expect(await ns.logs(name)).toContain('resumed from step 42');
  },
);

test.concurrent('resuming at once waits for the old pod to finish its checkpoint', async () => {
  await startTraining('hasty', saveAndExit('hasty', 143), 60);
  await edit('hasty', { suspend: true });
  await ns.waitForPods('hasty', ([pod]) => pod.metadata.deletionTimestamp);
  await edit('hasty', { suspend: false });
  await ns.waitForPods('hasty', (pods) => pods.some(({ metadata }) => !metadata.deletionTimestamp));
  expect(checkpointOf('hasty')).toBe('step 42\n');
  await ns.waitForRun('hasty', 'Succeeded');
  expect(await ns.logs('hasty')).toContain('resumed from step 42');
});

test.concurrent.for([
  ['timed-out', { timeout: '1s' }, { phase: 'Failed', reason: 'TimedOut' }],
  ['cancelled', { cancel: true }, { phase: 'Cancelled' }],
] as const)('a %s program has saved its checkpoint by the time the run ends', async ([name, stop, ending]) => {
  await startTraining(name, saveAndExit(name, 0), 60);
  await edit(name, stop);
  const { status } = await ns.waitForRun(name, ending);
  expect(checkpointOf(name)).toBe('step 42\n');
  expect(status.logTail).toContain('training');
  expect(await ns.pods(name)).toEqual([]);
});

test.concurrent('a program that ignores SIGTERM has its whole grace period, and is then killed', async () => {
  await startTraining('deaf', '', 15);
  const asked = Date.now();
  await edit('deaf', { timeout: '1s' });
  await ns.waitForRun('deaf', { phase: 'Failed', reason: 'TimedOut' });
  expect(Date.now() - asked).toBeGreaterThan(14_000);
  expect(await ns.pods('deaf')).toEqual([]);
});

test.concurrent('startTimeout ends a run whose image cannot be pulled, and says so', async () => {
  await ns.create(shellRun('no-image', 'true', { image: 'busybox:no-such-tag' }));
  await ns.waitForRun('no-image', { reason: 'ImagePullFailed' });
  await edit('no-image', { startTimeout: '1s' });
  const { status } = await ns.waitForRun('no-image', { phase: 'Failed', reason: 'StartTimedOut' });
  expect(status.message).toContain('no-such-tag');
});

test.concurrent('ttlAfterFinished removes the pod, and its last words stay in status', async () => {
  await ns.create(shellRun('tidy', 'echo diverged; exit 5', { ttlAfterFinished: '0s' }));
  await ns.waitForRun('tidy', 'Failed');
  await ns.waitForPods('tidy', (pods) => pods.length === 0);
  expect(await ns.jobs('tidy')).toEqual([]);
  const { status } = await ns.get('ProjectRun', 'tidy');
  expect(status).toMatchObject({ exitCode: 5, logTail: expect.stringContaining('diverged') });
});
