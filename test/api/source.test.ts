import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { BUSYBOX, projectRun, runLabel, shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { configMap, withPod } from '../support/source-objects.js';

const ns = useNamespace({ operator: { args: ['--git-image', 'my/git:1'] } });
const url = 'https://git.example/train.git';
const commit = 'c'.repeat(40);

describe.concurrent('the API server', () => {
  const tryOut = (spec: object) =>
    ns.request('POST', `${ns.path('ProjectRun')}?dryRun=All`, shellRun('dry', 'true', spec));

  test.each([
    { url: 'git@github.com:org/repo.git' },
    { url: 'ssh://git@[2001:db8::1]:2222/~me/repo' },
    { url: 'https://git.example:8443/a%20b/$(id);x' },
    { revision: 'release/v1.0+build' },
    { revision: '', subPath: '' },
    { subPath: '-a b/..c/./$(id)/' },
  ])('accepts %j', async (git) => {
    expect((await tryOut({ source: { git: { url, ...git } } })).spec.source.git).toMatchObject(git);
  });

  test.each([
    ['url', '--upload-pack=id'],
    ['url', 'ssh://-oProxyCommand=id/x'],
    ['url', 'git@host:-x'],
    ['url', 'ext::sh -c id'],
    ['url', 'file:///etc'],
    ['url', 'https://me:password@git.example/x'],
    ['url', 'https://token@git.example/x'],
    ['url', `${url}?token=1`],
    ['url', `${url}#folder`],
    ['url', `${url}\n`],
    ['revision', '--all'],
    ['revision', 'a..b'],
    ['revision', '+a:b'],
    ['revision', 'main~1'],
    ['subPath', '/etc'],
    ['subPath', 'a/../..'],
    ['subPath', 'a\\b'],
  ])('refuses the %s %j', async (field, value) => {
    await expect(tryOut({ source: { git: { url, [field]: value } } })).rejects.toThrow(
      new RegExp(`git.${field}: .*must be`, 's'),
    );
  });

  test.each([
    ['repository', 'registry.example/train:latest'],
    ['repository', 'https://registry.example/train'],
    ['repository', '-x'],
    ['dockerfile', '../Dockerfile'],
  ])('refuses the %s %j', async (field, value) => {
    const spec = { source: { git: { url } }, build: { repository: 'localhost:5000/a/b', [field]: value } };
    await expect(tryOut(spec)).rejects.toThrow(new RegExp(`build.${field}: .*must be`));
  });
});

describe.concurrent('preparing', () => {
  test('gives up after its timeout, and cleans up', async () => {
    await ns.create(shellRun('slow', 'true', { source: { git: { url, timeout: '1s' } } }));
    const { status } = await ns.waitForRun('slow', { phase: 'Failed', reason: 'SourceFailed' });
    expect(status.message).toContain(`gave up after 1s (source.git.timeout): fetching HEAD of ${url}`);
    await ns.waitForList('Job', runLabel('slow'), (jobs) => jobs.length === 0);
  });

  test('stops while the run is suspended, and is not repeated once the commit is known', async () => {
    const kubelet = standInKubelet(ns);
    const suspend = (value: boolean) => ns.patch('ProjectRun', 'held', { spec: { suspend: value } });
    await ns.create(shellRun('held', 'true', { source: { git: { url } } }));
    await kubelet.nextPod('held');
    await suspend(true);
    await ns.waitForPods('held', (pods) => pods.length === 0);
    await suspend(false);
    await kubelet.finish(await kubelet.nextPod('held', 'prepare'), { message: commit });

    const { spec } = await kubelet.nextPod('held', 'main');
    expect(spec.initContainers[0].env).toContainEqual({ name: 'SOURCE_REVISION', value: commit });
    expect((await ns.get('ProjectRun', 'held')).status.source).toEqual({ commit });
  });

  test("keeps Git's Secret to the fetcher, which the template can adjust", async () => {
    const kubelet = standInKubelet(ns);
    const proxy = { name: 'HTTPS_PROXY', value: 'http://proxy.example' };
    const resources = { limits: { cpu: '2', memory: '1Gi', 'example.com/gpu': '1' } };
    const initContainers = [
      { name: 'own', image: BUSYBOX },
      { name: 'projectrun-source', env: [proxy] },
    ];
    const template = withPod({ initContainers, nodeSelector: { pool: 'gpu' } }, { resources, workingDir: '/work' });
    await ns.create(
      shellRun('shaped', 'true', { ...template, source: { git: { url, secretRef: { name: 'login' } } } }),
    );

    const prepare = await kubelet.nextPod('shaped', 'prepare');
    expect(prepare.spec).toMatchObject({ automountServiceAccountToken: false, containers: [{ image: 'my/git:1' }] });
    expect(prepare.spec.nodeSelector).toBeUndefined();
    expect(prepare.spec.containers[0].env).toContainEqual(proxy);
    await kubelet.finish(prepare, { message: commit });

    const { spec } = await kubelet.nextPod('shaped', 'main');
    const [fetcher, ...users] = [...spec.initContainers, ...spec.containers];
    expect(fetcher.env).toContainEqual(proxy);
    expect(fetcher.resources.limits).toEqual({ cpu: '2', memory: '1Gi' });
    expect(JSON.stringify(fetcher.volumeMounts)).toContain('projectrun-git-secret');
    expect(JSON.stringify(users)).not.toContain('projectrun-git');
    const run = await ns.waitForRun('shaped', (each) => each.status.jobName);
    expect(run.status.warnings).toEqual([expect.stringContaining('workingDir')]);
  });

  test("gives a Ray worker the head's commit, at the worker's own size", async () => {
    const kubelet = standInKubelet(ns);
    const small = { requests: { cpu: '1' } };
    const ray = { workerGroups: [{ name: 'small', replicas: 1, resources: small }] };
    await ns.create(shellRun('ray', 'true', { ray, resources: { requests: { cpu: '8' } }, source: { git: { url } } }));
    await kubelet.finish(await kubelet.nextPod('ray', 'prepare'), { message: commit });
    await kubelet.start('ray', 'main');

    const { spec } = await kubelet.nextPod('ray', 'worker');
    expect(spec.initContainers[0].env).toContainEqual({ name: 'SOURCE_REVISION', value: commit });
    expect(spec.initContainers[0].resources).toEqual(small);
    expect(spec.containers[0].workingDir).toBe('/mlflow/projects/code');
  });

  test('does not believe a pod that reports anything but a commit', async () => {
    const kubelet = standInKubelet(ns);
    await ns.create(shellRun('forged', 'true', { source: { git: { url } } }));
    await kubelet.finish(await kubelet.nextPod('forged'), { message: '--upload-pack=id' });
    expect((await ns.waitForRun('forged', { phase: 'Failed', reason: 'SourceFailed' })).status.message).toContain(
      'no commit',
    );
  });
});

describe.concurrent('a ConfigMap', () => {
  const fromConfigMap = (name: string) =>
    projectRun(name, { image: BUSYBOX, project: {}, source: { configMap: { name } } });

  test('is waited for, and its copy goes with the run', async () => {
    await ns.create(fromConfigMap('late'));
    await ns.waitForRun('late', { reason: 'ConfigError', message: 'ConfigMap "late", the source, does not exist' });
    await ns.create(configMap('late', { MLproject: '\uFEFFentry_points:\r\n  main:\r\n    command: echo hi\r\n' }));
    const { status } = await ns.waitForRun('late', (run) => run.status.jobName);
    expect((await ns.jobs('late'))[0].spec.template.spec.containers[0].args).toEqual(['echo hi']);
    expect(await ns.get('ConfigMap', status.source.configMap)).toMatchObject({ immutable: true });

    await ns.delete('ProjectRun', 'late');
    await ns.waitForGone('ConfigMap', status.source.configMap);
    expect(await ns.get('ConfigMap', 'late')).toBeDefined();
  });

  test.each([
    ['large', { MLproject: '#'.repeat(256 * 1024 + 1) }, {}, 'SourceFailed', 'larger than 256 KiB'],
    [
      'bomb',
      {},
      { 'project.tar.gz': gzipSync(Buffer.alloc(40 * 2 ** 20)).toString('base64') },
      'SourceFailed',
      'more than 32 MiB',
    ],
    ['broken', { MLproject: 'entry_points: [' }, {}, 'InvalidSpec', 'MLproject'],
    ['none', { 'train.py': '' }, {}, 'InvalidSpec', '"main"'],
  ])('that is %s fails the run with no pod', async (name, data, binaryData, reason, message) => {
    await ns.create(configMap(name, data, binaryData));
    await ns.create(fromConfigMap(name));
    expect((await ns.waitForRun(name, { phase: 'Failed', reason })).status.message).toContain(message);
    expect(await ns.jobs(name)).toEqual([]);
  });
});
