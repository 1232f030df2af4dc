import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import http from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { baseLayers, IMAGE_PATH } from '../harness/images.js';
import { ARCHITECTURE, pushForArchitectures } from '../harness/images/registry.js';
import { busyRegistry } from '../support/busy-registry.js';
import { withPod } from '../support/claims.js';
import { BUSYBOX, docker, freePort, PRIVATE_REGISTRY, REGISTRY, useNamespace } from '../harness/index.js';
import { writeFiles } from '../support/files.js';
import { useFolders } from '../support/folders.js';
import { createRepository, gitEnv } from '../support/git-repository.js';
import { useGitServer } from '../support/git-server.js';
import { nonRootImage, strangerImage } from '../support/project.tools.js';
import { mlproject } from '../support/projects.js';

const ns = useNamespace({ others: 1 });
const folder = useFolders();
const gitServer = useGitServer();

const { host, username, password } = PRIVATE_REGISTRY;
const login = (secret: string) => JSON.stringify({ auths: { [host]: { auth: btoa(`${username}:${secret}`) } } });
const loggedIn = folder({ 'config.json': login(password) });
const newRepository = (registry = host) => `${registry}/${randomUUID()}`;

const run = (args: string[], env = {}, cwd = loggedIn) =>
  ns.cli(['run', ...args], { cwd, env: { ...gitEnv, DOCKER_CONFIG: loggedIn, ...env } });

async function publish(project: string, repository: string, env = {}, ...args: string[]) {
  const result = await run([project, '--repository', repository, '--dry-run', ...args], env);
  expect(result).toMatchObject({ exitCode: 0 });
  return { stderr: result.stderr, image: parse(result.stdout).spec.image };
}

const jobTemplate = (namespace: string) => `apiVersion: batch/v1
kind: Job
metadata:
  name: "{replaced with the project's name}"
  namespace: ${namespace}
spec:
  ttlSecondsAfterFinished: 100
  backoffLimit: 0
  template:
    spec:
      imagePullSecrets: [{name: registry}]
      restartPolicy: Never
      containers:
      - name: "{replaced with the project's name}"
        image: "{replaced with the image that was built}"
        command: ["{replaced with the entry point's command}"]
        env: ["{appended with MLflow's variables}"]
`;

test.concurrent("mlflow run's command line and files work unchanged", async () => {
  const team = ns.others[0]!;
  const secret = { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': login(password) } };
  await team.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'registry' }, ...secret });
  const repository = newRepository();
  const project = folder();
  const name = 'a_name_that_is_longer_than_37_characters';
  const { first: commit } = await createRepository(project, {
    MLproject: mlproject('pwd && find . -type f | sort && echo {alpha}', { alpha: 'float' }, { name }),
    '.dockerignore': '.env\nkubernetes_*',
    'kubernetes_config.json': JSON.stringify({
      'kube-context': 'test',
      'kube-job-template-path': 'kubernetes_job_template.yaml',
      'repository-uri': repository,
    }),
    'kubernetes_job_template.yaml': jobTemplate(team.name),
  });
  writeFiles(project, { '.env': 'secret', 'new.py': '' });

  const args = '. --backend kubernetes --backend-config kubernetes_config.json --build-image -P alpha=0.50'.split(' ');
  const { exitCode, stdout, stderr } = await run(args, { LOGNAME: 'builder' }, project);
  expect(stderr).toMatch(/uncommitted changes[^]*Step 2\/3[^]*digest: sha256[^]*Succeeded/);
  expect({ exitCode, stdout }).toEqual({
    exitCode: 0,
    stdout: '/mlflow/projects/code\n./.dockerignore\n./MLproject\n./new.py\n0.50',
  });
  const [{ metadata, spec }] = await team.list('ProjectRun');
  expect(spec.image).toMatch(new RegExp(`^${repository}:[\\da-f]{24}@sha256:[\\da-f]{64}$`));
  expect(metadata.annotations).toEqual({
    'projectrun.dev/git-commit': commit,
    'projectrun.dev/git-dirty': 'true',
    'projectrun.dev/owner': 'builder',
  });

  const elsewhere = await run([...args, '-n', 'other', '--dry-run'], {}, project);
  expect(parse(elsewhere.stdout).metadata.namespace).toBe('other');
  expect(elsewhere.stdout).not.toContain(team.name);
});

test.concurrent("an image is built for the nodes' platform, whatever the engine has, or for --platform", async () => {
  const [base, other] = [`${newRepository(REGISTRY)}:1`, ARCHITECTURE === 'amd64' ? 'arm64' : 'amd64'];
  await pushForArchitectures(base, await baseLayers(), { Env: [`PATH=${IMAGE_PATH}`] }, [ARCHITECTURE, other]);
  const [project, repository] = [folder({ MLproject: mlproject('true') }), newRepository(REGISTRY)];
  const builtFor = async (...args: string[]) => {
    const { image } = await publish(project, repository, {}, '--image', base, ...args);
    return (await docker(['image', 'inspect', '--format={{.Architecture}}', image])).stdout;
  };
  // The first leaves the engine with the base that a laptop of another architecture has.
  expect(await builtFor('--platform', `linux/${other}`)).toBe(other);
  expect(await builtFor()).toBe(ARCHITECTURE);

  const refused = await run([project, '--repository', repository, '--image', `${base}-${other}`]);
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(new RegExp(`linux/${other}`)) });

  // An image that was built here and never pushed must not lose its name to the registry's.
  await docker(['build', '--tag', base, folder({ Dockerfile: `FROM ${base}\nENV BUILT=here` })]);
  const idOfBase = async () => (await docker(['image', 'inspect', '--format={{.Id}}', base])).stdout;
  const own = await idOfBase();
  const args = [project, '--repository', repository, '--image', base, '--platform', `linux/${other}`];
  expect([(await run(args)).exitCode, await idOfBase()]).toEqual([1, own]);
});

test.concurrent('any user can write in the code of a built image, and its own user can chmod it', async () => {
  const project = folder({
    MLproject: mlproject('touch new && echo >>data && (chmod 600 data 2>/dev/null && echo owner; id -u)'),
    data: '',
  });
  const args = [project, '--repository', newRepository(REGISTRY), '--image', nonRootImage.ref];
  expect(await run(args)).toMatchObject({ exitCode: 0, stdout: 'owner\n1000' });
  const spec = withPod({ securityContext: { runAsUser: 1000680000 } });
  await ns.create({
    apiVersion: 'projectrun.dev/v1alpha1',
    kind: 'ProjectRunTemplate',
    metadata: { name: 'assigned' },
    spec,
  });
  expect(await run([...args, '--template', 'assigned'])).toMatchObject({ exitCode: 0, stdout: '1000680000' });
});

test.concurrent('identical submissions, side by side, share one image and one push', async () => {
  const repository = newRepository();
  const files = { MLproject: mlproject('true'), unique: randomUUID() };
  const results = await Promise.all(
    [1, 2, 3].map((seed) => publish(folder(files), repository, {}, '-P', `seed=${seed}`)),
  );
  expect(new Set(results.map(({ image }) => image)).size).toBe(1);
  expect(results.filter(({ stderr }) => stderr.includes('digest: sha256'))).toHaveLength(1);
  expect(results.filter(({ stderr }) => stderr.includes('in the registry already'))).toHaveLength(2);

  await publish(folder({ ...files, unique: 'edited' }), repository);
  const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}` };
  const listed: any = await (await fetch(`http://${repository.replace('/', '/v2/')}/tags/list`, { headers })).json();
  expect(listed.tags).toHaveLength(2);
});

test.concurrent("a Git URL is built at its version and subdirectory, for the base image's own user", async () => {
  const repository = await gitServer.repository({
    'sub/MLproject': mlproject('touch out && cat word'),
    'sub/word': 'tagged',
  });
  await repository.git('tag', 'v1');
  await repository.commit({ 'sub/word': 'later' });
  const args = [`${repository.url}#sub`, '--repository', newRepository(REGISTRY), '--image', nonRootImage.ref];
  expect(await run([...args, '-v', 'v1'])).toMatchObject({ exitCode: 0, stdout: 'tagged' });

  const onBranch = await run([...args, '-v', 'main', '--dry-run', '--experiment-name', 'e'], { LOGNAME: 'me' });
  expect(parse(onBranch.stdout).spec.tracking.tags).toEqual({
    'mlflow.user': 'me',
    'mlflow.source.name': `${repository.url}#sub`,
    'mlflow.source.git.repoURL': repository.url,
    'mlflow.source.git.branch': 'main',
    'mlflow.source.git.commit': await repository.git('rev-parse', 'HEAD'),
  });
  expect(await run([...args, '-v', 'v9'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('has no branch, tag or commit "v9"'),
  });
});

test.concurrent('-v on a local repository takes the commit, not the working files', async () => {
  const project = folder();
  const { first } = await createRepository(project, { 'sub/MLproject': mlproject('committed') });
  writeFiles(project, { 'sub/MLproject': mlproject('edited') });
  const { stdout } = await run([join(project, 'sub'), '-v', 'HEAD', '--code-in-image', '--dry-run']);
  const { metadata, spec } = parse(stdout);
  expect(spec.project.mlproject).toBe(mlproject('committed'));
  expect(metadata.annotations).toEqual({ 'projectrun.dev/git-commit': first });
});

test.concurrent('a Git URL with a tag and a branch that differ is built only by a full name', async () => {
  const { url, git, commit, first } = await gitServer.repository({ MLproject: mlproject('true') });
  await git('tag', 'v1');
  const second = await commit({ later: '' });
  await git('branch', 'v1');
  const at = (revision: string) => run([url, '-v', revision, '--code-in-image', '--dry-run']);
  expect(await at('v1')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/refs\/tags\/v1 .*refs\/heads\/v1/),
  });
  expect((await at('refs/tags/v1')).stdout).toContain(`git-commit: ${first}`);
  expect((await at('refs/heads/v1')).stdout).toContain(`git-commit: ${second}`);
});

test.concurrent('an image leaves out what Git ignores, unless .dockerignore takes it back', async () => {
  const project = folder();
  const MLproject = mlproject('find . -type f | sort');
  await createRepository(project, { MLproject, '.gitignore': '*.bin', '.dockerignore': '.*ignore\n!model.bin' });
  writeFiles(project, { '.git/info/exclude': '.env', '.env': '', 'model.bin': '', 'old.bin': '' });
  const { stdout, stderr } = await run([project, '--repository', newRepository(REGISTRY)]);
  expect(stdout).toBe('./MLproject\n./model.bin');
  expect(stderr).toMatch(/^Left out what Git ignores: ".env", "old.bin" .*excludes: ".dockerignore", ".gitignore"$/m);
});

test.concurrent.for([
  ['an upload', []],
  ['an image', ['--repository', newRepository(REGISTRY)]],
] as const)('odd names arrive whole in %s', async ([, args]) => {
  const long = 'n'.repeat(255);
  const names = [
    'c:x',
    'd:/x',
    '\\lead',
    'a\\b',
    '..\\up',
    'two\nlines',
    'é\nè',
    '-rf',
    ':!x/*',
    ' a ',
    '\uFEFFbom',
    '\uFFFD',
  ];
  names.push('e\u0301', 'x'.repeat(100), long, `deep/${long}/${long}/${'é'.repeat(127)}`);
  const project = folder();
  const MLproject = mlproject('find . -type f ! -name MLproject -print0 | xargs -0 grep -H "" && cat link');
  await createRepository(project, { MLproject });
  writeFiles(project, { ...Object.fromEntries(names.map((name) => [name, 'whole|'])), link: { link: long } });
  const { stdout, stderr } = await run([project, ...args]);
  const expected = [...names.map((name) => `./${name}:whole`), 'whole', ''];
  expect(stdout.split(/\|\n?/).sort(), stderr).toEqual(expected.sort());
});

test.concurrent('a name that an image would take for a deletion is refused', async () => {
  const project = folder({ MLproject: mlproject('true'), 'lib/.wh.a': '' });
  expect(await run([project, '--repository', newRepository(), '--dry-run'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"lib/.wh.a"'),
  });
});

test.concurrent.for<[string, (image: any) => unknown]>([
  ['User', (image) => delete image.Config.User],
  ['Config', (image) => (image.Config = null)],
])("an engine may leave %s out of an image's description", async ([, leaveOut], { onTestFinished }) => {
  // The real engine, answering as Docker 29 does.
  const socketPath = process.env.DOCKER_HOST!.replace('unix://', '');
  const engine = http.createServer((request, response) => {
    const { url: path = '', method, headers } = request;
    const relay = async (answer: http.IncomingMessage) => {
      if (!path.endsWith('/json') || answer.statusCode !== 200)
        return answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
      const image = await json(answer);
      leaveOut(image);
      return response.end(JSON.stringify(image));
    };
    request.pipe(http.request({ socketPath, path, method, headers }, (answer) => void relay(answer)));
  });
  const socket = join(folder(), 'engine.sock');
  await once(engine.listen(socket), 'listening');
  onTestFinished(() => engine.close().closeAllConnections());
  const env = { DOCKER_HOST: `unix://${socket}` };
  const { stderr } = await publish(folder({ MLproject: mlproject('true') }), newRepository(), env);
  expect(stderr).toContain('COPY projects/ /mlflow/projects/');
});

test.concurrent('a run that the cluster would refuse is not built', async () => {
  const args = [folder({ MLproject: mlproject('true') }), '--repository', newRepository(), '-n', `${ns.name}-absent`];
  expect(await run(args)).toMatchObject({
    exitCode: 2,
    stderr: `projectrun: namespaces "${ns.name}-absent" not found`,
  });
});

test.concurrent('the password can come from a credential helper', async () => {
  const home = folder({
    'config.json': JSON.stringify({ credHelpers: { [host]: 'test' } }),
    'docker-credential-test': `#!/bin/sh\necho '${JSON.stringify({ Username: username, Secret: password })}'`,
  });
  const env = { DOCKER_CONFIG: home, PATH: `${home}:${gitEnv.PATH}` };
  expect((await publish(folder({ MLproject: mlproject('true') }), newRepository(), env)).image).toContain('@sha256:');
});

test.concurrent.for<[string, object, string, RegExp]>([
  [
    'wrong-password',
    { DOCKER_CONFIG: folder({ 'config.json': login('wrong') }) },
    BUSYBOX,
    /pushing .* failed: .*docker login/,
  ],
  ['no-base', {}, `${REGISTRY}/nothing:1`, /pulling .*nothing:1 for linux\/amd64 failed: .*(not found|unknown)/],
  ['no-engine', { DOCKER_HOST: `unix://${join(folder(), 'none.sock')}` }, BUSYBOX, /cannot reach Docker .*ENOENT/],
  ['no-build', {}, strangerImage.ref, /building on .* failed: .*chown/],
])('%s is an error, and no run is created', async ([name, env, image, message]) => {
  const project = folder({ MLproject: mlproject('true') });
  const { exitCode, stderr } = await run(
    [project, '--name', name, '--image', image, '--repository', newRepository()],
    env,
  );
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringMatching(message) });
  expect(await ns.get('ProjectRun', name)).toBeUndefined();
});

test.concurrent('Ctrl-C while the image is being published leaves no run and no file', async ({ onTestFinished }) => {
  const port = await freePort();
  const silentRegistry = createServer((socket) => socket.on('error', () => undefined).unref()).listen(
    port,
    '127.0.0.1',
  );
  onTestFinished(() => void silentRegistry.close());
  const scratch = folder();
  const project = folder({ MLproject: mlproject('true') });
  const args = [project, '--name', 'abandoned', '--repository', newRepository(`127.0.0.1:${port}`)];
  const command = run(args, { TMPDIR: scratch });
  await once(silentRegistry, 'connection');
  expect(readdirSync(scratch)).not.toEqual([]);

  command.kill('SIGINT');
  expect(await command).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('no run was created') });
  expect(await ns.get('ProjectRun', 'abandoned')).toBeUndefined();
  expect(readdirSync(scratch)).toEqual([]);
});

test.concurrent('a push that the registry trips over is made again', async ({ onTestFinished }) => {
  const registry = await busyRegistry('127.0.0.1:0', 2, onTestFinished);
  const { image } = await publish(folder({ MLproject: mlproject('true') }), newRepository(registry.host));
  expect(image).toMatch(/@sha256:/);
  expect(registry.manifests()).toBe(3);
});
