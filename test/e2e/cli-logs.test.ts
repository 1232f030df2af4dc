import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { calls } from '../faults/call.js';
import type { Fault } from '../faults/proxy.js';
import { shellRun, until, useNamespace } from '../harness/index.js';
import { behindProxy } from '../support/cli-proxy.js';
import { listenTo } from '../support/projects.js';

const ns = useNamespace();

test.concurrent('logs -f goes on across a retry, and logs prints the same afterwards', async () => {
  await ns.create(shellRun('retried', 'hostname; exit 1', { retries: 1 }));
  const followed = await ns.cli(['logs', '-f', 'retried']);
  const names = (await ns.pods('retried')).map(({ metadata }) => metadata.name);
  expect(names).toHaveLength(2);
  expect(followed).toMatchObject({ exitCode: 0, stdout: names.join('\n') });
  expect(followed.stderr).toContain('--- retried: attempt 1 ended (NonZeroExit)');
  expect((await ns.cli(['logs', 'retried'])).stdout).toBe(followed.stdout);
});

test.concurrent('a container that restarts in its pod has its attempts too', async () => {
  const script = '[ -e /state/tried ] && echo second && sleep 600; touch /state/tried; echo first; exit 1';
  const containers = [{ name: 'main', volumeMounts: [{ name: 'state', mountPath: '/state' }] }];
  const spec = {
    restartPolicy: 'OnFailure',
    terminationGracePeriodSeconds: 1,
    containers,
    volumes: [{ name: 'state', emptyDir: {} }],
  };
  await ns.create(shellRun('restarted', script, { retries: 3, jobTemplate: { spec: { template: { spec } } } }));
  // The kubelet keeps the log of an earlier attempt only while the next one runs.
  const following = ns.cli(['logs', '-f', 'restarted']);
  await listenTo(following.stdout)('second');
  await ns.patch('ProjectRun', 'restarted', { spec: { cancel: true } });
  expect((await following).stdout).toBe('first\nsecond');
});

test.concurrent(
  'a log that is rotated is followed whole, by a slow reader too, and logs says that its start is gone',
  async () => {
    // Each burst is over the kubelet's 10 MiB, and it looks every 10 s.
    const burst = `seq $((n * 11000 + 1)) $((n * 11000 + 11000)) | xargs printf '%01000d\\n'`;
    const script = `echo ready; until [ -e /tmp/go ]; do sleep 0.2; done; for n in 0 1 2; do ${burst}; sleep 12; done; echo done`;
    await ns.create(shellRun('rotated', script));
    const following = ns.cli(['logs', '-f', 'rotated'], { buffer: false });
    await once(following.stdout, 'readable');
    await ns.kubectl(['exec', (await ns.pods('rotated'))[0].metadata.name, '--', 'touch', '/tmp/go']);
    await ns.waitForRun('rotated', 'Succeeded');
    const lines = (await text(following.stdout)).trimEnd().split('\n');
    expect(lines.slice(1, -1).map(Number)).toEqual(Array.from({ length: 33_000 }, (_, index) => index + 1));

    const { stdout, stderr } = await ns.cli(['logs', 'rotated']);
    expect([stdout.includes('ready'), stdout.endsWith('done')]).toEqual([false, true]);
    expect(stderr).toContain('If the program printed earlier, that is gone');
  },
);

test.concurrent('a log stream that is cut goes on, with no line lost or repeated', async ({ onTestFinished }) => {
  const { proxy, cli } = await behindProxy(ns, onTestFinished);
  const cutShort: Fault = async ({ forward, response }) => {
    const reply = await forward();
    const [chunk] = await once(reply, 'data');
    reply.destroy();
    response.writeHead(reply.statusCode!).write(chunk.subarray(0, -2), () => response.destroy());
  };
  const cuts = proxy.inject(calls('get', 'pods/log'), cutShort, 2);
  await ns.create(shellRun('cut', 'seq 2000; sleep 600'));
  const following = cli(['logs', '-f', 'cut']);
  await Promise.all([cuts, listenTo(following.stdout)('2000\n')]);
  await ns.patch('ProjectRun', 'cut', { spec: { cancel: true } });
  expect((await following).stdout).toBe(Array.from({ length: 2000 }, (_, index) => index + 1).join('\n'));
});

test.concurrent('when the pods are gone, logs prints the kept tail', async () => {
  await ns.create(shellRun('swept', 'echo the cause; exit 1', { ttlAfterFinished: '0s' }));
  await ns.waitForRun('swept', 'Failed');
  await ns.waitForPods('swept', (pods) => pods.length === 0);
  expect(await ns.cli(['logs', 'swept'])).toMatchObject({ exitCode: 0, stdout: 'the cause' });
});

test.concurrent('--rank picks a node of a torch run', async () => {
  await ns.create(shellRun('ranks', 'echo rank $PET_NODE_RANK', { torch: { nodes: 2 } }));
  await ns.waitForRun('ranks', 'Succeeded');
  expect((await ns.cli(['logs', 'ranks'])).stdout).toBe('rank 0');
  expect((await ns.cli(['logs', 'ranks', '--rank', '1'])).stdout).toBe('rank 1');
  expect(await ns.cli(['logs', 'ranks', '--rank', '2'])).toMatchObject({
    exitCode: 2,
    stderr: 'projectrun: the run has no rank 2: its highest is 1',
  });
});

test.concurrent('logs returns while the run goes on; logs -f returns when it is cancelled', async () => {
  await ns.create(shellRun('live', 'echo started; sleep 600'));
  const following = ns.cli(['logs', '-f', 'live']);
  await listenTo(following.stdout)('started');
  expect((await ns.cli(['logs', 'live'])).stdout).toBe('started');
  expect((await ns.cli(['logs', 'live', '-c', 'mian'])).stderr).toContain('no container "mian": it has main');
  expect(await ns.cli(['cancel', 'live', '--wait'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^live: cancelling\nlive: Cancelled/),
  });
  expect(await following).toMatchObject({ exitCode: 0, stdout: 'started' });
});

test.concurrent('--attempt, --tail, --since and --timestamps choose among the lines of all attempts', async () => {
  const script = 'for line in a b c; do echo $PROJECTRUN_ATTEMPT$line; sleep 0.1; done; exit 1';
  await ns.create(shellRun('parts', script, { retries: 1 }));
  const logs = async (...flags: string[]) => (await ns.cli(['logs', 'parts', ...flags])).stdout.split('\n');
  expect(await Promise.all([logs('-f', '--attempt', '1'), logs('-f', '--attempt', '2')])).toEqual([
    ['1a', '1b', '1c'],
    ['2a', '2b', '2c'],
  ]);
  expect(await logs('--tail', '4')).toEqual(['1c', '2a', '2b', '2c']);
  expect(await logs('--tail', '0')).toEqual(['']);
  const stamped = (await logs('--timestamps')).map((line) => line.split(' '));
  expect(stamped.map(([, line]) => line)).toEqual(['1a', '1b', '1c', '2a', '2b', '2c']);
  expect(await logs('--since', stamped[3]![0]!)).toEqual(['2a', '2b', '2c']);
  expect(await logs('--since', '1h', '--attempt', '1', '--tail', '1')).toEqual(['1c']);
  expect(await ns.cli(['logs', 'parts', '--attempt', '3'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no attempt 3: its latest is 2'),
  });
});

test.concurrent('-f goes on from the end of --tail', async () => {
  await ns.create(shellRun('tailed', 'trap "echo last; exit" TERM; seq 1000; sleep 600 & wait'));
  await ns.waitForRun('tailed', 'Running');
  await until('the lines', async () => (await ns.logs('tailed')).includes('1000'));
  const following = ns.cli(['logs', '-f', '--tail', '2', 'tailed']);
  await listenTo(following.stdout)('1000');
  await ns.patch('ProjectRun', 'tailed', { spec: { cancel: true } });
  // The pod may be gone before its last words are read.
  expect((await following).stdout).toMatch(/^999\n1000(\nlast)?$/);
});
