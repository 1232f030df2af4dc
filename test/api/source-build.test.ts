import { describe, expect, test } from 'vitest';
import { auditEvents, shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { BUILDS, configMap } from '../support/source-objects.js';

const ns = useNamespace();
const kubelet = () => standInKubelet(ns, { confirmDeletions: false });
const digest = `sha256:${'d'.repeat(64)}`;
const repository = 'registry.example/train';

/** Runs made by one call have the same source; `build` and `spec` can set one apart. */
async function sweep(name: string) {
  await ns.create(configMap(name, { file: name }));
  return (run: string, build: object = {}, spec: object = {}) =>
    ns.create(
      shellRun(run, `echo ${run}`, { source: { configMap: { name } }, build: { repository, ...build }, ...spec }),
    );
}

const buildOf = async (run: string): Promise<string> =>
  (await ns.waitForRun(run, (each) => each.status.build?.jobName)).status.build.jobName;
const ownedBy = (job: string, count: number) =>
  ns.waitFor('Job', job, ({ metadata }) => metadata.ownerReferences.length === count);
const cancel = (run: string) => ns.patch('ProjectRun', run, { spec: { cancel: true } });
const imageOf = async (run: string) => (await ns.waitForRun(run, (each) => each.status.jobName)).status.build.image;

async function podOf(job: string, other?: any) {
  const isNew = (pod: any) => pod.metadata.uid !== other?.metadata.uid;
  return (await ns.waitForList('Pod', { ...BUILDS, 'job-name': job }, (pods) => pods.some(isNew))).find(isNew);
}

describe.concurrent('a shared build', () => {
  test('is made once for fifty runs from Git, whatever happens to some of them', async () => {
    const names = Array.from({ length: 50 }, (_, index) => `sweep-${index}`);
    const spec = { source: { git: { url: 'https://git.example/train' } }, build: { repository } };
    const node = kubelet();
    await Promise.all(names.map((name) => ns.create(shellRun(name, `echo ${name}`, spec))));
    const preparing = await ns.waitForList('Pod', { 'projectrun.dev/role': 'prepare' }, (pods) => pods.length === 50);
    await Promise.all(preparing.map((pod) => node.finish(pod, { message: 'c'.repeat(40) })));
    const job = await buildOf('sweep-0');
    await ownedBy(job, 50);

    await Promise.all(names.slice(0, 10).map(cancel));
    await Promise.all(names.slice(10, 20).map((name) => ns.delete('ProjectRun', name)));
    await ownedBy(job, 30);
    await node.finish(await podOf(job), { message: digest });

    const images = await Promise.all(names.slice(20).map(imageOf));
    expect(new Set(images)).toEqual(new Set([`${repository}@${digest}`]));
    const [main] = await ns.jobs('sweep-49');
    expect(main.spec.template.spec.containers[0].image).toBe(`${repository}@${digest}`);
    const created = await auditEvents(
      ({ verb, objectRef, responseStatus }: any) =>
        verb === 'create' && objectRef?.namespace === ns.name && objectRef.name === job && responseStatus?.code === 201,
    );
    expect(created).toHaveLength(1);
  });

  test('is deleted when its runs all leave at once', async () => {
    const submit = await sweep('leaving');
    const names = ['a', 'b', 'c', 'd', 'e'].map((letter) => `leaving-${letter}`);
    await Promise.all(names.map((name) => submit(name)));
    const job = await buildOf('leaving-a');
    await ownedBy(job, 5);
    await Promise.all(names.map(cancel));
    await Promise.all(names.map((name) => ns.waitForRun(name, 'Cancelled')));
    await ns.waitForGone('Job', job);
    expect(await ns.list('Pod', { 'job-name': job })).toEqual([]);
  });

  test('serves a later run after its pod has gone, and goes with the last time to live', async () => {
    const submit = await sweep('later');
    const node = kubelet();
    await submit('early');
    const job = await buildOf('early');
    const pod = await podOf(job);
    await node.finish(pod, { message: digest });
    await node.finish(await node.nextPod('early'));
    await ns.waitForRun('early', 'Succeeded');
    await ns.delete('Pod', pod.metadata.name);

    await submit('late', {}, { ttlAfterFinished: '0s' });
    expect(await imageOf('late')).toBe(`${repository}@${digest}`);
    await ns.patch('ProjectRun', 'early', { spec: { ttlAfterFinished: '0s' } });
    expect((await ownedBy(job, 1)).metadata.ownerReferences[0].name).toBe('late');
    await node.finish(await node.nextPod('late'));
    await ns.waitForGone('Job', job);
  });

  test('keeps its files when the run that began it is deleted', async () => {
    const submit = await sweep('orphan');
    await submit('founder');
    const job = await ownedBy(await buildOf('founder'), 1);
    const files = job.spec.template.spec.volumes.find((volume: any) => volume.configMap).configMap.name;
    await submit('heir');
    await ns.waitFor('ConfigMap', files, ({ metadata }) => metadata.ownerReferences.length === 2);
    await ns.delete('ProjectRun', 'founder');
    const kept = await ns.waitFor('ConfigMap', files, ({ metadata }) => metadata.ownerReferences.length === 1);
    expect(kept.data).toEqual({ file: 'orphan' });
  });

  test('is not shared across credentials or settings, only across time limits', async () => {
    const submit = await sweep('apart');
    const variants = {
      plain: [{}],
      login: [{ secretRef: { name: 'login' } }],
      file: [{ dockerfile: 'other' }],
      pod: [{ podTemplate: { spec: { containers: [{ name: 'build', image: 'my/buildah' }] } } }],
      base: [{}, { image: 'python:3' }],
      patient: [{ timeout: '1h' }],
    };
    for (const [name, [build, spec]] of Object.entries(variants)) await submit(`apart-${name}`, build, spec);
    const jobs = await Promise.all(Object.keys(variants).map((name) => buildOf(`apart-${name}`)));
    expect(new Set(jobs).size).toBe(5);
    expect(jobs.at(-1)).toBe(jobs[0]);
    expect((await podOf(jobs[3]!)).spec.containers).toMatchObject([{ name: 'build', image: 'my/buildah' }]);
  });

  test("outlasts one run's timeout, fails the rest together, and is tried afresh", async () => {
    const submit = await sweep('failing');
    await Promise.all([submit('hasty', { timeout: '1s' }), submit('calm-a'), submit('calm-b')]);
    const hasty = await ns.waitForRun('hasty', { phase: 'Failed', reason: 'BuildFailed' });
    expect(hasty.status.message).toContain('gave up after 1s (build.timeout)');
    const job = await buildOf('calm-a');
    await ns.waitFor(
      'Job',
      job,
      ({ metadata }) =>
        metadata.ownerReferences
          .map(({ name }: any) => name)
          .sort()
          .join() === 'calm-a,calm-b',
    );

    const pod = await podOf(job);
    await kubelet().finish(pod, { exitCode: 1, message: 'Error: disk full' });
    for (const name of ['calm-a', 'calm-b'])
      await ns.waitForRun(name, { phase: 'Failed', reason: 'BuildFailed', message: 'Error: disk full' });
    await ns.waitForGone('Job', job);
    await submit('again');
    expect((await podOf(job, pod)).status.phase).toBe('Pending');
  });

  test.each(['Job', 'Pod'])('begins again when its %s is deleted', async (kind) => {
    const name = `deleted-${kind.toLowerCase()}`;
    await (
      await sweep(name)
    )(name);
    const job = await buildOf(name);
    const pod = await podOf(job);
    await ns.delete(kind, kind === 'Job' ? job : pod.metadata.name, { propagationPolicy: 'Background' });
    await kubelet().finish(await podOf(job, pod), { message: digest });
    expect(await imageOf(name)).toBe(`${repository}@${digest}`);
  });

  test('is not believed when it reports anything but a digest', async () => {
    await (
      await sweep('forged')
    )('forged');
    await kubelet().finish(await podOf(await buildOf('forged')), { message: 'x/other:latest' });
    const { status } = await ns.waitForRun('forged', { phase: 'Failed', reason: 'BuildFailed' });
    expect(status.message).toContain('no digest');
  });

  test.each([
    ['base', {}, { image: 'busybox\nRUN id' }, 'not the name of an image'],
    ['stray', { podTemplate: { spec: { containers: [{ name: 'buildah' }] } } }, {}, 'is named "build"'],
    ['typo', { podTemplate: { spec: { nodeSelektor: {} } } }, {}, 'nodeSelektor'],
    [
      'parameter',
      {},
      { command: undefined, project: { mlproject: 'entry_points: {main: {parameters: {a: int}, command: x}}' } },
      '"a"',
    ],
  ])('is not begun for a bad %s', async (name, build, spec, message) => {
    await (
      await sweep(name)
    )(name, build, spec);
    const { status, metadata } = await ns.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec' });
    expect(status.message).toContain(message);
    expect(JSON.stringify(await ns.list('Job', BUILDS))).not.toContain(metadata.uid);
  });
});
