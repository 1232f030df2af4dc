import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { bashImage, BUSYBOX, NODE_IP, projectRun, REGISTRY, useNamespace } from '../harness/index.js';
import { useFolders } from '../support/folders.js';
import { useGitServer } from '../support/git-server.js';
import { listenTo, mlproject } from '../support/projects.js';

const ns = useNamespace();
const folder = useFolders();
const gitServer = useGitServer();

// Nothing here may need Docker.
const env = { DOCKER_HOST: `unix://${join(folder(), 'no-engine.sock')}` };
const run = (...args: string[]) => ns.cli(['run', ...args], { env });
const codeOf = async (name: string) =>
  (await ns.list('ConfigMap')).filter(({ metadata }) => new RegExp(`^${name}-\\w+-upload$`).test(metadata.name));

test.concurrent('a folder goes as a ConfigMap that the run owns, and a rerun gets that copy', async () => {
  const project = folder({
    MLProject: `\uFEFF${mlproject('./show.sh {word}', { word: { default: 'first' } }).replaceAll('\n', '\r\n')}`,
    'show.sh': '#!/bin/sh\nfind . -type f | sort; echo "$@" "$EXTRA"',
    '.gitignore': '*.ckpt\n.*ignore',
    '.dockerignore': '.env',
    'model.ckpt': randomBytes(2e6),
    '.env': 'secret',
  });
  const first = await run(project, '--name', 'folder', '--env', 'EXTRA=$(HOME)', '-P', 'n=1.0');
  expect(first).toMatchObject({ exitCode: 0, stdout: './MLProject\n./show.sh\nfirst --n 1.0 $(HOME)' });
  expect(first.stderr).toMatch(
    /^Left out .*"model.ckpt".*".env".*\nCreated run folder in namespace[^]*\nfolder: Succeeded \(Completed\)[^\n]*$/,
  );
  const { metadata } = await ns.get('ProjectRun', 'folder');
  expect(await codeOf('folder')).toMatchObject([{ metadata: { ownerReferences: [{ uid: metadata.uid }] } }]);

  const taken = await run(project, '--name', 'folder');
  expect(taken).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('choose another --name') });
  expect(await codeOf('folder')).toHaveLength(1);

  await ns.delete('ConfigMap', (await codeOf('folder'))[0].metadata.name);
  const again = await ns.cli(['rerun', 'folder', '-P', 'word=second', '--detach']);
  expect(again).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^folder-[\da-f]{8}$/) });
  await ns.delete('ProjectRun', 'folder');
  await ns.waitForRun(again.stdout, 'Succeeded');
  expect(await ns.logs(again.stdout)).toBe('./MLProject\n./show.sh\nsecond --n 1.0 $(HOME)\n');
});

test.concurrent('a Git URL goes as source.git, and a rerun gets that commit though the branch has moved', async () => {
  const repository = await gitServer.repository({ 'sub/MLproject': mlproject('cat word'), 'sub/word': 'first' });
  await ns.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'git' }, stringData: gitServer.web.secret });
  const first = await run(`${repository.https}#sub`, '--version', 'main', '--git-secret', 'git', '--name', 'git');
  expect(first).toMatchObject({ exitCode: 0, stdout: 'first' });
  expect((await ns.get('ProjectRun', 'git')).spec.source.git).toMatchObject({ revision: 'main', subPath: 'sub' });

  await repository.commit({ 'sub/word': 'second' });
  expect(await ns.cli(['rerun', 'prun/git'])).toMatchObject({ exitCode: 0, stdout: 'first' });
});

test.concurrent("a builder's last lines go to standard error, as they are not the program's", async () => {
  await ns.create({ ...projectRun('build', { build: { repository: `${REGISTRY}/cli` } }), kind: 'ProjectRunTemplate' });
  const project = folder({ MLproject: mlproject('true'), Dockerfile: `FROM ${BUSYBOX}\nRUN seq 101 109; false` });
  const { exitCode, stdout, stderr } = await run(project, '--template', 'build');
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '' });
  expect(stderr).toMatch(/^101\n102\n[^]*Failed \(BuildFailed\)/m);
});

test.concurrent('a failure before the Job shows its cause and exits with 1', async () => {
  const repository = await gitServer.repository({ MLproject: mlproject('true') });
  const { exitCode, stdout, stderr } = await run(repository.url, '-v', 'nowhere');
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '' });
  expect(stderr).not.toContain('the end of the log');
  expect(stderr).toMatch(/Failed \(SourceFailed\).*nowhere/);
});

test.concurrent('a script needs no MLproject, and its failure is the exit status', async () => {
  const project = folder({ 'my job.sh': 'echo "$@"; exit 9' });
  const { exitCode, stdout, stderr } = await run(project, '-e', 'my job.sh', '-P', 'k=v w', '--image', bashImage.ref);
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '--k v w' });
  expect(stderr).toMatch(/Failed \(NonZeroExit\).*9/);
});

test.concurrent('Ctrl-C cancels, and the command ends when the pod has', async () => {
  const project = folder({ MLproject: mlproject('echo training && sleep 600') });
  const command = run(project, '--name', 'interrupted', '--code-in-image');
  await listenTo(command.stdout)('training');
  command.kill('SIGINT');
  expect(await command).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/interrupted: Cancelled[^\n]*$/) });
  expect((await ns.pods('interrupted')).filter(({ status }) => status.phase === 'Running')).toEqual([]);
});

test.concurrent('it says why the run waits, and the run outlives a submitter that dies', async () => {
  const project = folder({ MLproject: mlproject('echo $WORD') });
  await ns.create({
    ...projectRun('team', { envFrom: [{ configMapRef: { name: 'team' } }] }),
    kind: 'ProjectRunTemplate',
  });
  const command = run(project, '--name', 'orphan', '--code-in-image', '--template', 'team');
  await listenTo(command.stderr)('Pending (ConfigError)');
  command.kill('SIGKILL');
  await ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'team' }, data: { WORD: 'alive' } });
  await ns.waitForRun('orphan', 'Succeeded');
  expect(await ns.logs('orphan')).toBe('alive\n');
});

test.concurrent('--dry-run needs no cluster, and prints the same manifest each time, which runs', async () => {
  const project = folder({ MLproject: mlproject('echo $(cat word)', {}, { name: 'Dry_Run' }), word: 'applied' });
  const args = ['run', project, '--dry-run', '-P', 'n=on', '-P', 'x=0o10'];
  const print = (...more: string[]) => ns.cli([...args, ...more], { env: { KUBECONFIG: join(project, 'none') } });
  const [first, second, other] = await Promise.all([print(), print(), print('-P', 'seed=2')]);
  const nameIn = ({ stdout }: any) => parseAllDocuments(stdout)[0]!.toJS().metadata.name;
  expect(second.stdout).toBe(first.stdout);
  expect(nameIn(first)).toMatch(/^dry-run-[\da-f]{8}$/);
  expect(nameIn(other)).not.toBe(nameIn(first));

  await ns.kubectlApply(first.stdout);
  await ns.waitForRun(nameIn(first), 'Succeeded');
  expect(await ns.logs(nameIn(first))).toBe('applied --n on --x 0o10\n');
});

const valid = { MLproject: mlproject('p {alpha}', { alpha: { default: 1 } }) };
const build = ['--repository', `${REGISTRY}/a`];

test.concurrent.for<[string, Record<string, string | Buffer>, string[], RegExp]>([
  ['broken', { MLproject: 'a: [' }, build, /MLproject is not valid YAML: .* line 1/],
  ['missing', { MLproject: mlproject('p', { a: 'str' }) }, build, /needs a value for "a"/],
  ['unknown', valid, [...build, '-e', 'trian'], /no entry point "trian" \(the project has: "main"\)/],
  ['no-script', valid, ['-e', 'trian.py'], /"trian.py" is neither an entry point nor a file/],
  ['no-project', {}, ['--image', BUSYBOX], /has no MLproject file/],
  ['no-image', { 'a.py': '' }, [...build, '-e', 'a.py'], /no image: give --image, or set docker_env.image/],
  ['tagged', valid, ['--repository', `${REGISTRY}/a:v1`], /not the name of a repository/],
  ['no-repository', valid, ['--build-image'], /--build-image needs --repository/],
  ['zeros', { ...valid, zeros: Buffer.alloc(31e6) }, [], /too large .* zeros \(31.0 MB\)/],
  ['backend', valid, ['-b', 'local'], /choices are kubernetes/],
  [
    'large',
    { ...valid, 'data/train.bin': randomBytes(1.2e6), 'model.pt': randomBytes(3e5) },
    [],
    /too large .* data\/train.bin \(1.2 MB\), model.pt \(300 kB\).* \.gitignore .* --repository.* Git URL/,
  ],
])('%s is refused in one line, before anything is built or created', async ([name, files, args, message]) => {
  const { exitCode, stderr } = await run(folder(files), '--name', name, ...args);
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringMatching(message) });
  expect(stderr).not.toContain('\n');
  expect(await ns.get('ProjectRun', name)).toBeUndefined();
  expect(await codeOf(name)).toEqual([]);
});

test.concurrent('a password in a Git URL is neither stored nor repeated', async () => {
  const { exitCode, stderr } = await run(`${gitServer.web.https.replace(NODE_IP, `me:hunter2@${NODE_IP}`)}/private/a`);
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining('--git-secret') });
  expect(stderr).not.toContain('hunter2');
});
