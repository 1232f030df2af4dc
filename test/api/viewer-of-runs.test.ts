import { describe, expect, test } from 'vitest';
import { shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { withPod, withVolume } from '../support/claims.js';
import { childOf, forward, viewerOf } from '../support/viewers.js';

const ns = useNamespace();

const viewersOn = async (logdir) => (await ns.list('RunViewer')).filter(({ spec }) => spec.logdir === logdir);
const ownersOf = (viewer) => viewer.metadata.ownerReferences.map(({ name }) => name).sort();
const onClaim = (claimName) => withVolume({ persistentVolumeClaim: { claimName } });

describe.concurrent('spec.tensorboard', () => {
  test('twenty runs with one logdir make one viewer, which goes with the last of them', async () => {
    const names = Array.from({ length: 20 }, (_, index) => `sweep-${index}`).sort();
    const tensorboard = { logdir: 's3://logs/sweep' };
    await Promise.all(
      names.map((name) => ns.create(shellRun(name, 'true', { tensorboard, env: [{ name: 'SEED', value: name }] }))),
    );
    const named = await Promise.all(names.map((name) => viewerOf(ns, name)));
    const viewer = await ns.waitFor('RunViewer', named[0], (viewer) => ownersOf(viewer).length === 20);
    expect(new Set(named).size).toBe(1);
    expect(ownersOf(viewer)).toEqual(names);
    expect(await viewersOn(tensorboard.logdir)).toHaveLength(1);

    const [last, ...others] = names;
    const stopAsking = (name) => ns.patch('ProjectRun', name, { spec: { tensorboard: null } });
    await Promise.all(others.map((name, index) => (index % 2 ? stopAsking(name) : ns.delete('ProjectRun', name))));
    const kept = await ns.waitFor('RunViewer', named[0], (viewer) => ownersOf(viewer).join() === last);
    expect(kept.metadata.uid).toBe(viewer.metadata.uid);
    await stopAsking(last);
    await ns.waitForGone('RunViewer', named[0]);
    await ns.waitForRun(last!, ({ status }) => !status.tensorboard);
  });

  test('runs with other credentials get a viewer each, which goes with its run', async () => {
    const as = (team) =>
      shellRun(team, 'true', {
        tensorboard: { logdir: 's3://logs/teams' },
        envFrom: [{ secretRef: { name: team } }],
        ...withPod({ serviceAccountName: team }),
      });
    await Promise.all([ns.create(as('red')), ns.create(as('blue'))]);
    const [red, blue] = await Promise.all([viewerOf(ns, 'red'), viewerOf(ns, 'blue')]);
    expect((await childOf(ns, red, 'Deployment')).spec.template.spec).toMatchObject({
      serviceAccountName: 'red',
      containers: [{ envFrom: [{ secretRef: { name: 'red' } }] }],
    });
    await ns.delete('ProjectRun', 'red');
    await ns.waitForGone('RunViewer', red);
    expect(ownersOf(await ns.get('RunViewer', blue))).toEqual(['blue']);
  });

  test('a new logdir moves the run to another viewer, and a deleted viewer comes back', async () => {
    await ns.create(shellRun('mover', 'true', { tensorboard: { logdir: 'pvc://a' } }));
    const first = await viewerOf(ns, 'mover');
    await ns.patch('ProjectRun', 'mover', { spec: { tensorboard: { logdir: 'pvc://b', expiresAfter: '7d' } } });
    await ns.waitForGone('RunViewer', first);
    const { metadata, spec } = await ns.get('RunViewer', await viewerOf(ns, 'mover'));
    expect(spec).toEqual({ logdir: 'pvc://b', expiresAfter: '7d' });
    await ns.delete('RunViewer', metadata.name);
    await ns.waitFor('RunViewer', metadata.name, (viewer) => viewer.metadata.uid !== metadata.uid);
  });

  test('a run that joins an expired viewer wakes it', async () => {
    const tensorboard = { logdir: 'pvc://nap', expiresAfter: '10s' };
    await ns.create(shellRun('early', 'true', { tensorboard }));
    const name = await viewerOf(ns, 'early');
    await childOf(ns, name, 'Deployment', ({ spec }) => spec.replicas === 0);
    await ns.create(shellRun('late', 'true', { tensorboard }));
    await childOf(ns, name, 'Deployment', ({ spec }) => spec.replicas === 1);
  });

  test.for([
    ['scratch', '/tmp/logs', /^TensorBoard: logdir "\/tmp\/logs" lies on no claim/],
    ['broken', 's3://logs/broken', /^TensorBoard: RunViewer .* failed: .*not valid/],
  ] as const)('a trouble is a warning, and the run goes on: %s', async ([name, logdir, warning]) => {
    const kubelet = standInKubelet(ns);
    await ns.create(shellRun(name, 'true', { tensorboard: { logdir } }));
    if (name === 'broken') await ns.patch('RunViewer', await viewerOf(ns, name), { spec: { image: 'a ' } });
    await ns.waitForRun(name, ({ status }) => status.warnings?.some((text) => warning.test(text)));
    await kubelet.finish(await kubelet.start(name));
    await ns.waitForRun(name, 'Succeeded');
  });
});

describe.concurrent('projectrun tensorboard', () => {
  const open = (...args) => ns.cli(['tensorboard', '--port', '0', ...args]);

  test('asks for a viewer after the run has ended and its Job is gone', async () => {
    const kubelet = standInKubelet(ns);
    await ns.create(shellRun('past', 'true', { ...onClaim('past'), ttlAfterFinished: '0s' }));
    await kubelet.finish(await kubelet.start('past'));
    await ns.waitForRun('past', 'Succeeded');
    await ns.waitForPods('past', (pods) => pods.length === 0);
    expect(await open('past')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--logdir') });

    const forwarding = forward(ns, ['past', '--logdir', '/data/tb', '--port', '0']);
    const name = await viewerOf(ns, 'past');
    await kubelet.start(await childOf(ns, name, 'Pod'));
    const { command, url } = await forwarding;
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    expect(await open('past', '--port', new URL(url).port)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('choose another with --port'),
    });
    command.kill('SIGINT');
    expect((await command).exitCode).toBe(0);
    expect((await ns.get('RunViewer', name)).spec.logdir).toBe('pvc://past/tb');

    expect(await open('past', '--logdir', '/typo')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('lies on no claim'),
    });
    expect((await ns.get('ProjectRun', 'past')).spec.tensorboard).toEqual({ logdir: '/data/tb' });
  });

  test('makes one viewer for a logdir, and waits no longer than it is told', async () => {
    for (const logdir of ['pvc://alone/tb', 'pvc://alone/tb/']) {
      expect(await open('--logdir', logdir, '--timeout', '2s')).toMatchObject({
        exitCode: 3,
        stderr: expect.stringContaining('timed out'),
      });
    }
    expect(await viewersOn('pvc://alone/tb')).toMatchObject([{ spec: { expiresAfter: '24h' } }]);
  });

  test.for([
    [[], 'name a run, or give --logdir'],
    [['absent'], 'no run "absent"'],
    [['--logdir', '/logs'], 'name the run that has it'],
  ] as const)('refuses %j', async ([args, words]) => {
    expect(await open(...args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(words) });
  });
});
