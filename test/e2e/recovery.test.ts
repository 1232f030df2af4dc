import { describe, expect, test } from 'vitest';
import { BUSYBOX, bashImage, projectRun, shellRun, until, useNamespace } from '../harness/index.js';
import { withPod } from '../support/claims.js';
import { rayImage } from '../support/distributed.tools.js';
import { evict } from '../support/interruptions.js';
import { trackedIn } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';
import { listenTo } from '../support/projects.js';
import { rayCluster, rayRun } from '../support/ray.js';

const ns = useNamespace();
const slow = { timeout: 300_000 };
const printed = (run: string, text: string) =>
  until(`"${text}"`, async () => (await ns.logs(run).catch(() => '')).includes(text), slow);
const reasonsOf = ({ history }: any) => history.map(({ reason }: any) => reason);

describe.concurrent('a run', () => {
  test('that is killed for memory gets more, until it fits', async () => {
    // The runtime can miss an OOM kill in a container's first moment.
    const script = 'sleep 2; exec dd if=/dev/zero of=/dev/null bs=90M count=1';
    const resources = { requests: { memory: '16Mi' }, limits: { memory: '32Mi' } };
    await ns.create(shellRun('greedy', script, { resources, recovery: { maxMemory: '120Mi' } }));
    const { status } = await ns.waitForRun('greedy', 'Succeeded');
    expect(reasonsOf(status)).toEqual(['OOMKilled', 'OOMKilled', 'Completed']);
    expect(status.history.map(({ memory }: any) => memory)).toEqual(['32Mi', '64Mi', '120Mi']);
    expect((await ns.pods('greedy')).at(-1).spec.containers[0].resources.requests.memory).toBe('60Mi');
  });

  test('that hangs uses a retry, and then ends as NoOutput', async () => {
    await ns.create(
      shellRun('hung', 'echo "attempt $PROJECTRUN_ATTEMPT"; sleep 600', { silenceTimeout: '3s', retries: 1 }),
    );
    const { status } = await ns.waitForRun('hung', { phase: 'Failed', reason: 'NoOutput', logTail: 'attempt 2' });
    expect(reasonsOf(status)).toEqual(['NoOutput', 'NoOutput']);
    expect(await ns.pods('hung')).toEqual([]);
  });

  test('that never prints ends so too', async () => {
    await ns.create(shellRun('mute', 'sleep 600', { silenceTimeout: '2s' }));
    await ns.waitForRun('mute', { phase: 'Failed', reason: 'NoOutput' });
  });

  test('goes on while any of its ranks prints', async () => {
    const script = 'for i in $(seq 600); do [ $PET_NODE_RANK = 0 ] || echo $i; sleep 1; done';
    await ns.create(shellRun('talking', script, { silenceTimeout: '10s', torch: { nodes: 2 } }));
    await printed('talking', '\n30\n');
    expect((await ns.get('ProjectRun', 'talking')).status).toMatchObject({ phase: 'Running', attempts: 1 });
    await ns.patch('ProjectRun', 'talking', { spec: { cancel: true } });
  });

  test('that is evicted before its program starts needs no budget', async () => {
    const initContainers = [{ name: 'setup', image: BUSYBOX, command: ['sleep', '8'] }];
    await ns.create(shellRun('early', 'echo "attempt $PROJECTRUN_ATTEMPT"', withPod({ initContainers })));
    const [pod] = await ns.waitForPods('early', ([first]) => first?.status.initContainerStatuses?.[0].state.running);
    await evict(ns, pod);
    await ns.waitForRun('early', { phase: 'Succeeded', attempts: 1 });
    expect(await ns.logs('early')).toBe('attempt 1\n');
  });

  test('of a project records to one MLflow run, and the commands go on with one line between attempts', async () => {
    await mlflowServer.start();
    const command =
      'trap "exit 0" TERM; echo "$PROJECTRUN_ATTEMPT {rate} $MLFLOW_RUN_ID"; [ $PROJECTRUN_ATTEMPT = 2 ] && exit; sleep 600 & wait';
    const mlproject = JSON.stringify({ entry_points: { main: { command, parameters: { rate: 'float' } } } });
    const project = { mlproject, parameters: { rate: '0.5' } };
    await ns.create(
      projectRun('project', {
        image: bashImage.ref,
        project,
        tracking: { experiment: ns.name },
        recovery: { interruptions: 1 },
      }),
    );
    const following = ns.cli(['logs', '-f', 'project']);
    await listenTo(following.stdout)('1 0.5');
    await evict(ns, (await ns.pods('project'))[0]);

    const { record } = await trackedIn(ns, 'project', 'Succeeded');
    const { runId } = (await ns.get('ProjectRun', 'project')).status.tracking;
    expect(record.status).toBe('FINISHED');
    const { stdout, stderr } = await following;
    expect(stdout).toBe(`1 0.5 ${runId}\n2 0.5 ${runId}`);
    expect(stderr.split('\n').filter((line) => line.startsWith('---'))).toEqual([
      expect.stringMatching(/^--- project: attempt 1 ended \(Evicted\): .*0 of 1 interruptions left ---$/),
    ]);
  });

  test('is waited for across attempts', async () => {
    await ns.create(shellRun('awaited', 'sleep 8; [ $PROJECTRUN_ATTEMPT = 2 ]', { retries: 1, suspend: true }));
    const waiting = ns.cli(['wait', 'awaited']);
    await ns.patch('ProjectRun', 'awaited', { spec: { suspend: false } });
    expect(await waiting).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/^--- awaited: attempt 1 ended \(NonZeroExit\): [^\n]* ---$/),
    });
  });
});

test('a Ray run survives the loss of its head', { timeout: 600_000 }, async () => {
  const driver = `import os, socket, time, ray
ray.init()
attempt = os.environ["PROJECTRUN_ATTEMPT"]
print("attempt", attempt, "used", ray.get(ray.remote(lambda: socket.gethostname()).remote()), flush=True)
time.sleep(600 if attempt == "1" else 0)`;
  const ray = { head: { logicalResources: { CPU: 0 } }, workerGroups: [{ name: 'cpu', logicalResources: { CPU: 1 } }] };
  const spec = {
    image: rayImage.ref,
    command: ['python', '-c', driver],
    recovery: { interruptions: 1 },
    ...withPod({}),
  };
  await ns.create(rayRun('beheaded', ray, spec));
  await printed('beheaded', 'attempt 1 used');
  await evict(ns, await ns.get('Pod', (await ns.get('ProjectRun', 'beheaded')).status.ray.headPod));

  const { status } = await ns.waitForRun('beheaded', 'Succeeded', slow);
  expect(reasonsOf(status)).toEqual(['Evicted', 'Completed']);
  expect(await ns.logs('beheaded')).toMatch(/attempt 2 used \S+-cpu-2\n/);
  await rayCluster(ns, 'beheaded').workers();
});
