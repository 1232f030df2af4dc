import { beforeAll, describe, expect, test } from 'vitest';
import { NODE_IP, REGISTRY, freePort, projectRun, useNamespace } from '../harness/index.js';
import { rayImage, torchImage } from '../support/distributed.tools.js';
import { PASSWORD, provideCache, runFiles, serverAs, showVersions } from '../support/environments.js';
import { evict } from '../support/interruptions.js';
import { packageServer, venvImage } from '../support/packages.tools.js';
import { configMap, secret, withPod } from '../support/source-objects.js';

beforeAll(() => packageServer.start());
const ns = useNamespace();
const slow = { timeout: 400_000 };
const INSTALLER = 'projectrun-environment';

async function printed(name: string) {
  await ns.waitForRun(name, 'Succeeded', slow);
  return (await ns.logs(name)).trim();
}

/** Its Python is used, so that only pip's packages are installed. */
const onImage = (environment: object = {}) => ({ image: torchImage.ref, environment });

describe.concurrent('an environment', () => {
  test("on an image adds to its packages, for every rank of torchrun, and does not download the image's torch", async () => {
    const server = serverAs('ranks');
    const files = {
      'requirements.txt': 'torch\nvision\nalpha',
      'train.py':
        'import alpha, torch, vision\ntorch.distributed.init_process_group("gloo")\nprint(torch.__version__[:4], alpha.__version__)',
    };
    await runFiles(ns, 'ranks', files, {
      ...onImage(server.mirrors),
      command: ['torchrun', 'train.py'],
      torch: { nodes: 2 },
    });
    expect((await printed('ranks')).match(/^2\.10 2\.0$/gm)).toHaveLength(2);
    expect((await server.downloads()).filter((each) => /\/(torch|python)-/.test(each))).toEqual([]);
  });

  test("reaches Ray's workers, at the versions that were resolved before a newer one came out", async () => {
    const server = serverAs('ray');
    const script = `import alpha, ray
version = ray.remote(resources={"group:small": 1})(lambda: __import__("alpha").__version__)
print("versions", alpha.__version__, ray.get(version.remote()))`;
    const spec = { image: rayImage.ref, environment: server.mirrors, command: ['python', '-c', script] };
    await runFiles(
      ns,
      'ray',
      { 'requirements.txt': 'alpha\nray' },
      { ...spec, ray: { workerGroups: [{ name: 'small', replicas: 1 }] } },
    );
    await ns.waitForRun('ray', ({ status }) => status.environment?.lock ?? status.finishTime, slow);
    await server.publish();
    expect(await printed('ray')).toContain('versions 2.0 2.0');
  });

  test('has the same versions in a later attempt and in a rerun, but not in a new run', async () => {
    const server = serverAs('later');
    const command = ['sh', '-c', '"$@" && [ $PROJECTRUN_ATTEMPT = 2 ]', 'sh', ...showVersions('alpha')];
    const files = { 'requirements.txt': 'alpha' };
    await runFiles(ns, 'later', files, { ...onImage(server.mirrors), command, retries: 1 });
    await ns.waitForRun('later', { reason: 'Retrying' }, slow);
    await server.publish();
    expect(await printed('later')).toBe('3.11 alpha=2.0\n3.11 alpha=2.0');
    await runFiles(ns, 'fresh', files, { ...onImage(server.mirrors), command: showVersions('alpha') });
    expect((await ns.cli(['rerun', 'later'])).stdout).toBe('3.11 alpha=2.0\n3.11 alpha=2.0');
    expect(await printed('fresh')).toBe('3.11 alpha=2.1');
  });

  test('has the same versions in every run of a sweep, which resolves them once', async () => {
    const server = serverAs('swept');
    await ns.create(configMap('swept', { 'requirements.txt': 'alpha' }));
    const run = {
      ...onImage(server.mirrors),
      source: { configMap: { name: 'swept' } },
      command: showVersions('alpha'),
    };
    const spec = { run, parameters: { x: { values: [1, 2] } }, passAs: 'env', parallelism: 1 };
    await ns.create({ ...projectRun('swept', spec), kind: 'RunSweep' });
    await ns.waitForRun('swept-1', ({ status }) => status.environment?.lock ?? status.finishTime, slow);
    await server.publish();
    expect([await printed('swept-1'), await printed('swept-2')]).toEqual(['3.11 alpha=2.0', '3.11 alpha=2.0']);
  });

  test('keeps its downloads on a claim, which runs fill at the same time', async () => {
    await provideCache(ns, 'packages');
    const server = serverAs('cached');
    const spec = {
      command: showVersions('gamma'),
      environment: { ...server.mirrors, cache: { claimName: 'packages' } },
    };
    const run = async (name: string) => {
      await runFiles(ns, name, { 'requirements.txt': 'gamma' }, spec);
      expect(await printed(name)).toBe('3.12 gamma=1.0');
    };
    await Promise.all([run('cold-1'), run('cold-2')]);
    const cold = await server.downloads();
    await run('warm');
    expect(cold.length).toBeGreaterThan(20);
    expect(await server.downloads()).toEqual(cold);
  });

  test('is a layer of a build, which an edit of the code keeps and an edit of an included file does not', async () => {
    await ns.create(secret('login', { username: 'reader', password: PASSWORD }));
    const server = serverAs('layer');
    const environment = {
      ...server.mirrors,
      extraIndexUrls: [`${server.url}/locked/private/simple`],
      secretRef: { name: 'login' },
    };
    const command = ['sh', '-c', '! grep -rl "s3cr[3]t" /projectrun /proc/self/environ && python train.py'];
    const run = async (name: string, more: string) => {
      const files = {
        'requirements.txt': 'secret\n-r more.txt',
        'more.txt': more,
        'train.py': `import alpha; print("${name}", alpha.__version__)`,
      };
      await runFiles(ns, name, files, { command, environment, build: { repository: `${REGISTRY}/${ns.name}` } });
      return [await printed(name), (await server.downloads()).length] as const;
    };
    const [first, downloads] = await run('built', 'alpha==1.0');
    expect(first).toBe('built 1.0');
    expect(await run('edited', 'alpha==1.0')).toEqual(['edited 1.0', downloads]);
    expect((await run('changed', 'alpha==2.0'))[0]).toBe('changed 2.0');
    const [pod] = await ns.pods('edited');
    expect(pod.spec.initContainers).toBeUndefined();
  });

  test("in a build installs the project's own folder anew, with what it now needs and what its build writes", async () => {
    const setup = `import alpha, setuptools
open("stamp.py", "w").write("__version__ = 'written'")
setuptools.setup(name="mine", py_modules=["stamp"], install_requires=open("needs.txt").read().split())`;
    const env = [{ name: 'PIP_EXTRA_INDEX_URL', value: `${packageServer.url}/private/simple` }];
    for (const [name, needed] of [
      ['own-1', 'gamma'],
      ['own-2', 'secret'],
    ] as const) {
      const files = {
        'python_env.yaml': 'build_dependencies: [alpha]\ndependencies: [-e .]',
        'setup.py': setup,
        'needs.txt': needed,
      };
      await runFiles(ns, name, files, {
        env,
        command: showVersions('stamp', needed),
        build: { repository: `${REGISTRY}/${ns.name}-own` },
      });
      expect(await printed(name)).toBe(`3.12 stamp=written ${needed}=1.0`);
    }
  });

  test("uses the packages of an image's virtual environment, beside one whose version uv would refuse", async () => {
    const server = serverAs('venv');
    await runFiles(
      ns,
      'venv',
      { 'requirements.txt': 'vision' },
      { image: venvImage.ref, environment: server.mirrors, command: showVersions('torch', 'vision') },
    );
    expect(await printed('venv')).toBe('3.12 torch=1.0+image vision=1.0');
  });

  test('that a Ray worker cannot install is told of', async () => {
    const podTemplate = {
      spec: {
        initContainers: [
          { name: INSTALLER, env: [{ name: 'PIP_INDEX_URL', value: `${packageServer.url}/locked/pypi/simple` }] },
        ],
      },
    };
    const ray = { workerGroups: [{ name: 'refused', replicas: 1, podTemplate }] };
    await runFiles(
      ns,
      'workers',
      { 'requirements.txt': 'alpha' },
      { image: rayImage.ref, environment: {}, command: ['sleep', '600'], ray },
    );
    const { status } = await ns.waitForRun('workers', ({ status }) => status.warnings ?? status.finishTime, slow);
    expect(status.warnings).toEqual([expect.stringMatching(/a Ray worker could not install it.*refused the login/)]);
    await ns.patch('ProjectRun', 'workers', { spec: { cancel: true } });
  });

  test('that is interrupted while it installs costs no attempt', async () => {
    const setup =
      'import os, time, setuptools\nif "lock" in os.listdir("/projectrun"): time.sleep(8)\nsetuptools.setup(name="slow", py_modules=[])';
    await runFiles(ns, 'evicted', { 'requirements.txt': '.', 'setup.py': setup }, { ...onImage(), command: ['true'] });
    await ns.waitForRun('evicted', { reason: 'Installing', message: 'installing requirements.txt' }, slow);
    await evict(ns, (await ns.pods('evicted')).at(-1));
    expect((await ns.waitForRun('evicted', 'Succeeded', slow)).status).toMatchObject({
      attempts: 1,
      recovery: { restarts: 1 },
    });
  });
});

const deadIndex = `http://${NODE_IP}:${await freePort()}/simple`;
const tiny = withPod({ volumes: [{ name: INSTALLER, emptyDir: { medium: 'Memory', sizeLimit: '8Mi' } }] });
const impatient = { env: [{ name: 'UV_HTTP_RETRIES', value: '0' }] };
const build = { repository: `${REGISTRY}/failing` };

test.concurrent.for<[string, string, object, RegExp]>([
  ['conflict', 'beta\nalpha>=2', onImage(), /conflict: loosen.*beta depends? on alpha<2/],
  ['unknown', 'alhpa', onImage(), /does not exist: check its spelling.*alhpa was not found/],
  ['python', '', { environment: { python: '3.1' } }, /there is no python=3.1 .*environment.python.*does not exist/],
  [
    'unreachable',
    'alpha',
    { ...onImage({ indexUrl: deadIndex }), ...impatient },
    /cannot reach an index.*Connection refused/,
  ],
  ['login', 'alpha', onImage({ indexUrl: `${packageServer.url}/locked/pypi/simple` }), /refused the login.*401/],
  ['hash', `alpha==1.0 --hash=sha256:${'0'.repeat(64)}`, onImage(), /does not have the hash/],
  ['disk', 'alpha', tiny, /the disk is full: give the run more/],
  ['in-build', 'alhpa', { build, ...onImage() }, /does not exist: check its spelling.*alhpa was not found/],
])('%s ends as EnvironmentFailed, with the cause and the remedy', async ([name, requirements, spec, message]) => {
  await runFiles(ns, name, { 'requirements.txt': requirements }, { command: ['true'], ...spec });
  const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'EnvironmentFailed' }, slow);
  expect(status.message).toMatch(message);
  expect(status.logTail).toContain(status.message.slice(0, 20));
});
