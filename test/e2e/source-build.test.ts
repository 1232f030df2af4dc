import { beforeAll, describe, expect, test } from 'vitest';
import { BUSYBOX, PRIVATE_REGISTRY, REGISTRY, shellRun, useNamespace } from '../harness/index.js';
import { REGISTRY_PROXY } from '../harness/addresses.js';
import { busyRegistry } from '../support/busy-registry.js';
import { useGitServer } from '../support/git-server.js';
import { BUILDS, configMap, example, exampleProject, secret, withPod } from '../support/source-objects.js';
import { nonRootImage } from '../support/source.tools.js';

const ns = useNamespace({ labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } });
const server = useGitServer();
const open = `${REGISTRY}/built`;
const locked = `${PRIVATE_REGISTRY.host}/built`;
const confined = { spec: { securityContext: { seccompProfile: { type: 'RuntimeDefault' } } } };

const builder = (container: object) => ({ spec: { containers: [{ name: 'build', ...container }] } });
/** The container's own file system is an overlay, and cannot hold another. */
const onRootFileSystem = (...env: object[]) => builder({ env: [{ name: 'HOME', value: '/tmp' }, ...env] });

function registryLogin(name: string, password: string) {
  const auths = { [PRIVATE_REGISTRY.host]: { auth: btoa(`${PRIVATE_REGISTRY.username}:${password}`) } };
  return {
    ...secret(name, { '.dockerconfigjson': JSON.stringify({ auths }) }),
    type: 'kubernetes.io/dockerconfigjson',
  };
}

beforeAll(async () => {
  await ns.create(registryLogin('registry-login', PRIVATE_REGISTRY.password));
  await ns.create(registryLogin('wrong', 'not-the-password'));
});

async function filesAs(name: string, files: object) {
  await ns.create(configMap(name, files));
  return { configMap: { name } };
}

const asAnyUser = builder({ securityContext: { runAsUser: 1000680000, capabilities: { add: [] } } });

describe.concurrent('a build under the baseline Pod Security level', () => {
  test("adds the code to the project's image, pushes with secretRef, and runs the digest", async () => {
    const repo = await server.repository(await exampleProject());
    const manifest = (await example('build.yaml'))
      .replace('https://git.example.com/ml/train.git', repo.url)
      .replace('registry.example.com/ml/train', locked);
    await ns.kubectlApply(manifest);

    const { status } = await ns.waitForRun('built', 'Succeeded');
    expect(await ns.logs('built')).toContain('epoch 3 of 3');
    expect(ns.history('built').map((run) => run.status.reason)).toContain('Building');
    const [pod] = await ns.list('Pod', { 'job-name': status.build.jobName });
    expect(status.image).toBe(`${locked}@${pod.status.containerStatuses[0].state.terminated.message}`);
    expect(JSON.stringify(ns.history('built'))).not.toContain(PRIVATE_REGISTRY.password);
  });

  test("follows a private repository's Dockerfile, and pushes as the service account", async () => {
    const repo = await server.repository({
      'docker/-train': `FROM ${BUSYBOX}\nWORKDIR /app\nCOPY . .\nRUN echo made >made && chown 1000 made\n`,
      '.dockerignore': '\uFEFF.env\r\ndocker\r\n.*ignore\r\n',
      '.env': 'KEY=1',
      kept: '',
    });
    await ns.create(secret('git', server.web.secret));
    const imagePullSecrets = [{ name: 'absent' }, { name: 'registry-login' }];
    await ns.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'pusher' }, imagePullSecrets });
    await ns.create(
      shellRun('dockerfile', 'pwd; stat -c "%n %a %u" $(ls -A)', {
        ...withPod({ serviceAccountName: 'pusher' }),
        image: undefined,
        source: { git: { url: repo.https, secretRef: { name: 'git' } } },
        build: { repository: locked, dockerfile: 'docker/-train' },
      }),
    );
    await ns.waitForRun('dockerfile', 'Succeeded');
    expect(await ns.logs('dockerfile')).toBe('/app\nkept 644 0\nmade 644 1000\n');
  });

  test("bakes a ConfigMap's files in, writable for a user who is not root", async () => {
    const source = await filesAs('files', { data: 'baked' });
    const spec = { image: nonRootImage.ref, source, build: { repository: open } };
    await ns.create(
      shellRun('non-root', 'touch new && chmod 700 data && echo " in" >>data && id -u && cat data', spec),
    );
    await ns.waitForRun('non-root', 'Succeeded');
    expect(await ns.logs('non-root')).toBe('1000\nbaked in\n');
  });

  test.for([
    ['vfs', onRootFileSystem({ name: 'STORAGE_DRIVER', value: 'vfs' }), 'RUN echo vfs >/made'],
    ['any-user', asAnyUser, 'COPY name /made'],
  ] as const)('works with %s, when it is asked to', async ([name, podTemplate, step]) => {
    const source = await filesAs(name, { Dockerfile: `FROM ${BUSYBOX}\n${step}`, name: `${name}\n` });
    await ns.create(shellRun(name, 'cat /made', { source, build: { repository: open, podTemplate } }));
    await ns.waitForRun(name, 'Succeeded');
    expect(await ns.logs(name)).toBe(`${name}\n`);
  });

  test('pushes again when the registry trips over another push of the same layer', async ({ onTestFinished }) => {
    const registry = await busyRegistry(REGISTRY_PROXY, 2, onTestFinished);
    const source = await filesAs('busy', { Dockerfile: `FROM ${BUSYBOX}\nCOPY . /busy` });
    await ns.create(shellRun('busy', 'true', { source, build: { repository: `${registry.host}/built` } }));
    const { status } = await ns.waitForRun('busy', (run) => run.status?.build?.image !== undefined);
    expect(status.build.image).toContain(`${registry.host}/built@sha256:`);
    expect(registry.manifests()).toBe(3);
  });

  test.each([
    [
      'run',
      `FROM ${BUSYBOX}\nRUN echo no module $((1 + 1)) && exit 3`,
      { repository: open },
      /exit status 3.*no module 2/,
    ],
    ['push', `FROM ${BUSYBOX}`, { repository: locked, secretRef: { name: 'wrong' } }, /authentication required/],
    [
      'profile',
      `FROM ${BUSYBOX}`,
      { repository: open, podTemplate: confined },
      /forbids user namespaces.*securityContext.seccompProfile of container build.*not permitted/,
    ],
    [
      'capability',
      `FROM ${BUSYBOX}`,
      { repository: open, podTemplate: builder({ securityContext: { capabilities: { add: [] } } }) },
      /lacks one of the capabilities/,
    ],
    [
      'disk',
      `FROM ${BUSYBOX}`,
      { repository: open, podTemplate: onRootFileSystem() },
      /overlay storage driver does not work.*STORAGE_DRIVER=vfs/,
    ],
    [
      'version',
      `FROM ${BUSYBOX}\nRUN true`,
      { repository: open, podTemplate: asAnyUser },
      /not root needs Buildah 1.45 or later for RUN/,
    ],
    ['file', '', { repository: open, dockerfile: '$(HOME)' }, /"\$\(HOME\)" is not a file/],
  ])("fails on a bad %s, in the tool's own words", async (name, Dockerfile, build, words) => {
    await ns.create(shellRun(name, 'true', { source: await filesAs(name, { Dockerfile }), build }));
    const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'BuildFailed' });
    expect(status.message).toMatch(words);
    expect(status.logTail).toContain(status.message.slice(0, 30));
    await ns.waitForGone('Job', status.build.jobName);
  });

  test('goes on while one of its runs is left, and stops with the last', async () => {
    const source = await filesAs('slow', { Dockerfile: `FROM ${BUSYBOX}\nRUN sleep 1000` });
    for (const name of ['one', 'two']) await ns.create(shellRun(name, 'true', { source, build: { repository: open } }));
    const { jobName } = (await ns.waitForRun('one', { reason: 'Building' })).status.build;
    await ns.waitFor('Job', jobName, (job) => job.metadata.ownerReferences.length === 2);
    const pods = { ...BUILDS, 'job-name': jobName };
    await ns.waitForList('Pod', pods, ([pod]) => pod?.status.phase === 'Running');

    await ns.patch('ProjectRun', 'one', { spec: { cancel: true } });
    await ns.waitForRun('one', 'Cancelled');
    expect((await ns.list('Pod', pods)).map((pod) => [pod.status.phase, pod.metadata.deletionTimestamp])).toEqual([
      ['Running', undefined],
    ]);

    await ns.patch('ProjectRun', 'two', { spec: { cancel: true } });
    await ns.waitForRun('two', 'Cancelled');
    expect(await ns.list('Pod', pods)).toEqual([]);
    await ns.waitForGone('Job', jobName);
  });
});
