import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { admin, condition, ROOT, until, useNamespace } from '../harness/index.js';
import { provideVolume } from '../support/claims.js';
import { childOf, forward, runViewer, viewerLabel, viewerOf } from '../support/viewers.js';

const ns = useNamespace({ others: 1 });

function lossAt(url) {
  return until('the whole curve', async () => {
    const points: any = await (await fetch(`${url}data/plugin/scalars/scalars?run=baseline&tag=loss`)).json();
    return points.length === 100 && points.map(([, , value]) => value);
  });
}

const curve = Array.from({ length: 100 }, (_, step) => Math.fround(1 / (step + 1)));

test.concurrent(
  "the example's curve is read through a forwarded port, across a new pod and an expiry",
  { timeout: 600_000 },
  async () => {
    await ns.kubectl(['apply', '-f', `${ROOT}/examples/tensorboard.yaml`]);
    await provideVolume(ns, 'curves');
    const { command, url } = await forward(ns, ['curves']);
    expect(await lossAt(url)).toEqual(curve);
    await ns.waitForRun('curves', 'Succeeded');

    const name = await viewerOf(ns, 'curves');
    const viewer = await ns.get('RunViewer', name);
    expect(viewer.spec).toEqual({ logdir: 'pvc://curves/logs', expiresAfter: '24h' });
    expect(condition(viewer, 'Ready').status).toBe('True');
    const pod = await childOf(ns, name, 'Pod');
    const inPod = (...args) => ns.kubectl(['exec', pod.metadata.name, '--', ...args], { reject: false });
    expect((await inPod('touch', '/tensorboard-logs/x')).stderr).toContain('Read-only file system');
    await until(
      'the address in status to answer',
      async () => (await inPod('wget', '-qO-', `${viewer.status.url}/data/runs`)).stdout === '["baseline"]',
    );

    // As a browser loads the page: megabytes, over several connections at once.
    const script = await inPod('sh', '-c', 'wget -qO- http://127.0.0.1:6006/index.js | sha256sum');
    const copies = await Promise.all([1, 2, 3].map(async () => (await fetch(`${url}index.js`)).arrayBuffer()));
    for (const copy of copies) expect(script.stdout).toContain(hash('sha256', Buffer.from(copy)));

    await ns.delete('Pod', pod.metadata.name);
    await childOf(ns, name, 'Pod', ({ metadata }) => metadata.uid !== pod.metadata.uid);
    expect(await lossAt(url)).toEqual(curve);

    // An open command does not keep a viewer alive.
    await ns.patch('RunViewer', name, { spec: { expiresAfter: '1s' } });
    const { exitCode, stderr } = await command;
    expect(stderr).toMatch(/reconnected to pod[^]*Expired/);
    expect(exitCode).toBe(1);
    await ns.waitForList('Pod', viewerLabel(name), (pods) => pods.length === 0);

    const twoHoursAgo = new Date(Date.now() - 7_200_000).toISOString();
    await ns.patch('RunViewer', name, {
      metadata: { annotations: { 'projectrun.dev/woken-at': twoHoursAgo } },
      spec: { expiresAfter: '1h' },
    });
    const again = await forward(ns, ['--logdir', 'pvc://curves/logs/', '--port', '0']);
    expect(await lossAt(again.url)).toEqual(curve);
    again.command.kill('SIGINT');
    expect((await again.command).exitCode).toBe(0);
  },
);

test.concurrent('a viewer says why it waits, and is not ready while nothing answers', async () => {
  const guarded = ns.others[0]!;
  await admin().patch('Namespace', guarded.name, {
    metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
  });
  const says = (reason, words) =>
    guarded.waitFor(
      'RunViewer',
      'v',
      ({ status }) => status.phase === 'Pending' && status.reason === reason && status.message.includes(words),
    );
  const run = (command) => ({
    podTemplate: { spec: { terminationGracePeriodSeconds: 1, containers: [{ name: 'tensorboard', command }] } },
  });

  await guarded.create(runViewer('v', { logdir: 'pvc://absent', image: 'busybox' }));
  await says('VolumeError', 'persistentvolumeclaim "absent" not found');
  await guarded.patch('RunViewer', 'v', { spec: { logdir: 's3://logs' } });
  await says('StartError', '"tensorboard": executable file not found');

  await guarded.patch('RunViewer', 'v', { spec: run(['sh', '-c', 'sleep 600']) });
  const pod = await childOf(guarded, 'v', 'Pod', ({ status }) => status.containerStatuses?.[0].state.running);
  await until('a failed probe', async () =>
    (await guarded.events(pod.metadata.name)).some(({ reason }) => reason === 'Unhealthy'),
  );
  await says('Starting', 'waiting for TensorBoard to answer');
});
