import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import script from '../../src/source/git/fetch.sh?raw';
import { scratchDir } from '../harness/paths.js';
import { requireProgram } from '../harness/prerequisites.js';
import { bearerToken, login } from '../support/git-http.js';
import { writeFiles } from '../support/files.js';
import { useGitServer } from '../support/git-server.js';
import { passphrase } from '../support/git-ssh.js';
import { git } from '../support/source.tools.js';

// The script that pods run, without a pod for each case: with Busybox, Git and OpenSSH, as in the helper image.
// An address of the form user@host:path cannot name a port.
const server = useGitServer({ sshPort: 22 });
const applets = scratchDir('busybox');

beforeAll(async () => {
  const busybox = requireProgram('busybox', 'install a static busybox.');
  const { stdout: names } = await execa(busybox, ['--list'], { lines: true });
  await Promise.all(names.map((name) => symlink(busybox, join(applets, name))));
});

async function fetchSource(
  url: string,
  { revision = 'HEAD', subPath = '', secret = {}, dir = scratchDir('fetch') } = {},
) {
  writeFiles(join(dir, 'secret'), secret);
  await mkdir(join(dir, 'home'), { recursive: true });
  const env = {
    PATH: `${git.path}/bin:${applets}`,
    HOME: join(dir, 'home'),
    SOURCE_DIR: join(dir, 'code'),
    SOURCE_CREDENTIALS: join(dir, 'secret'),
    SOURCE_REPORT: join(dir, 'report'),
    SOURCE_MLPROJECT_LIMIT: '1024',
    SOURCE_URL: url,
    SOURCE_REVISION: revision,
    SOURCE_SUBPATH: subPath,
  };
  const { stdout, stderr, failed } = await execa(join(applets, 'sh'), ['-c', script], {
    env,
    extendEnv: false,
    reject: false,
    cwd: dir,
  });
  return {
    dir,
    stderr,
    /** The last line of a failure; else the commit. */
    result: failed ? stderr.split('\n').at(-1) : (await readFile(env.SOURCE_REPORT, 'utf8')).slice(0, 40),
    mlproject: Buffer.from(stdout, 'base64').toString(),
    read: (path: string) => readFile(join(env.SOURCE_DIR, path), 'utf8'),
    files: () => readdir(env.SOURCE_DIR, { recursive: true }),
  };
}

describe.concurrent('revisions', () => {
  let repo: Awaited<ReturnType<typeof server.repository>>;
  const commits: Record<string, string> = {};
  beforeAll(async () => {
    repo = await server.repository({ version: 'buried' });
    commits.buried = repo.first;
    commits.tagged = await repo.commit({ version: 'tagged' });
    await repo.git('tag', 'light');
    await repo.git('tag', '-am', 'release', 'v1.0');
    commits.branch = await repo.commit({ version: 'branch' });
    for (const ref of ['heads/feature/x', 'heads/beef', 'heads/$(touch${IFS}owned);`id`', 'pull/1/head']) {
      await repo.git('update-ref', `refs/${ref}`, 'HEAD');
    }
    commits.tip = await repo.commit({ version: 'tip' });
  });

  test.each([
    ['HEAD', 'tip'],
    ['main', 'tip'],
    ['feature/x', 'branch'],
    ['beef', 'branch'],
    ['$(touch${IFS}owned);`id`', 'branch'],
    ['refs/pull/1/head', 'branch'],
    ['light', 'tagged'],
    ['v1.0', 'tagged'],
  ])('%s is the commit "%s"', async (revision, version) => {
    const fetched = await fetchSource(repo.url, { revision });
    expect(fetched.result).toBe(commits[version]);
    expect(await fetched.read('version')).toBe(version);
    expect(await fetched.files()).toEqual(['version']);
  });

  test.each([
    ['whole', 'open', 40],
    ['abbreviated', 'open', 7],
    ['from a server that hands out only tips', 'old', 40],
    ['after a 503', 'flaky', 40],
  ])('a commit that no ref names: %s', async (_, door, length) => {
    const fetched = await fetchSource(repo.url.replace('open', door), { revision: repo.first.slice(0, length) });
    expect(fetched.result).toBe(repo.first);
    expect(await fetched.read('version')).toBe('buried');
  });

  test.each(['mian', 'abcdef0', 'a'.repeat(40)])('the unknown revision %s is named', async (revision) => {
    const { result } = await fetchSource(repo.url, { revision });
    expect(result).toBe(`${repo.url} has no branch, tag or commit "${revision}"`);
  });

  test('a revision that looks like an option is not one', async () => {
    const { dir, result } = await fetchSource(repo.url, { revision: '--all' });
    expect(result).toContain('has no branch, tag or commit "--all"');
    expect(existsSync(join(dir, 'code/version'))).toBe(false);
  });

  test('running again keeps what the program wrote', async () => {
    const { dir } = await fetchSource(repo.url);
    await writeFile(join(dir, 'code/checkpoint'), 'epoch 9');
    expect(await (await fetchSource(repo.url, { dir })).read('checkpoint')).toBe('epoch 9');
  });
});

describe.concurrent('credentials', () => {
  let repo: Awaited<ReturnType<typeof server.repository>>;
  beforeAll(async () => void (repo = await server.repository({ file: '' })));
  const saved = (secret: Record<string, string>, change: (text: string) => string) =>
    Object.fromEntries(Object.entries(secret).map(([key, value]) => [key, change(value)]));
  const windows = (text: string) => `${text.trimEnd()}\n`.replaceAll('\n', '\r\n');
  const [web, ssh] = [() => server.web, () => server.ssh];

  const accepted: Record<string, () => [string, Record<string, string>]> = {
    'a password': () => [repo.https, web().secret],
    'a password saved on Windows': () => [repo.https, saved(web().secret, windows)],
    'a bearer token and caFile': () => [repo.https, { bearerToken, caFile: web().cert }],
    'a client certificate': () => [
      repo.https.replace('private', 'mutual'),
      { 'ca.crt': web().cert, 'tls.crt': web().cert, 'tls.key': web().key },
    ],
    'an SSH key': () => [repo.ssh, ssh().secret],
    'an SSH key, at user@host:path': () => [repo.ssh.replace('ssh://', '').replace(':22/', ':/'), ssh().secret],
    'an SSH key saved on Windows': () => [repo.ssh, saved(ssh().secret, windows)],
    'an SSH key without its last line break': () => [repo.ssh, saved(ssh().secret, (text) => text.trimEnd())],
    'an SSH key with a passphrase': () => [
      repo.ssh,
      { ...ssh().secret, identity: ssh().lockedIdentity, password: passphrase },
    ],
  };
  test.each(Object.keys(accepted))('%s gets in', async (name) => {
    const [url, secret] = accepted[name]!();
    const fetched = await fetchSource(url, { secret });
    expect(fetched.result, fetched.stderr).toBe(repo.first);
    expect(await fetched.files()).toEqual(['file']);
  });

  const refused: Record<string, () => [string, Record<string, string>, string]> = {
    'a wrong password': () => [repo.https, { ...web().secret, password: 'wrong' }, 'cannot log in'],
    'no login': () => [repo.https, { 'ca.crt': web().cert }, 'cannot log in'],
    'a password alone': () => [repo.https, { password: 'x' }, 'no "username"'],
    'an unknown authority': () => [repo.https, login, '"ca.crt"'],
    'no such repository': () => [`${repo.url}x`, {}, 'cannot fetch'],
    'another host key': () => [repo.ssh, { ...ssh().secret, known_hosts: ssh().stranger.asHost }, 'host key'],
    'an unlisted host': () => [repo.ssh, { ...ssh().secret, known_hosts: '# none\n' }, 'host key'],
    'no known_hosts': () => [repo.ssh, { identity: ssh().secret.identity }, '"known_hosts"'],
    'an unknown key': () => [repo.ssh, { ...ssh().secret, identity: ssh().stranger.identity }, 'cannot log in'],
    'a missing passphrase': () => [repo.ssh, { ...ssh().secret, identity: ssh().lockedIdentity }, 'cannot log in'],
  };
  test.each(Object.keys(refused))('%s is explained', async (name) => {
    const [url, secret, advice] = refused[name]!();
    expect((await fetchSource(url, { secret })).result).toContain(advice);
  });

  test('a password that the server repeats is hidden', async () => {
    const { stderr } = await fetchSource(repo.https.replace('private', 'echo'), { secret: web().secret });
    expect(stderr).toContain(`no such login: ${login.username}:***`);
    expect(stderr).not.toContain(login.password);
  });
});

describe.concurrent('submodules', () => {
  test.each(['private', 'old'])('come at their pinned commits, nested too, through the door "%s"', async (door) => {
    const inner = await server.repository({ deep: 'pinned' });
    await inner.commit({ deep: 'moved on' });
    const library = await server.repository({ code: 'pinned' });
    const pinned = await library.addSubmodule('inner', `../${inner.name}`, inner.first);
    await library.commit({ code: 'moved on' });
    const top = await server.repository({ main: '' });
    await top.addSubmodule('lib', `../${library.name}`, pinned);

    const fetched = await fetchSource(top.https.replace('private', door), { secret: server.web.secret });
    expect([await fetched.read('lib/code'), await fetched.read('lib/inner/deep')], fetched.stderr).toEqual([
      'pinned',
      'pinned',
    ]);
    expect((await fetched.files()).filter((path) => path.endsWith('.git'))).toEqual([]);
  });

  test.each([login, { bearerToken }])('on another server are not offered the credentials', async (secret) => {
    const library = await server.repository({ code: '' });
    const top = await server.repository({ main: '' });
    await top.addSubmodule('lib', library.url.replace('open', 'private'), library.first);

    const { result } = await fetchSource(top.https, { secret: { ...secret, 'ca.crt': server.web.cert } });
    expect(result).toContain(`a submodule of ${top.https}`);
    const offered = server.web.requests
      .filter(({ url }) => url.includes(library.name))
      .map((each) => each.authorization);
    expect(new Set(offered)).toEqual(new Set([undefined]));
  });
});

describe.concurrent('subPath and the MLproject', () => {
  let repo: Awaited<ReturnType<typeof server.repository>>;
  beforeAll(async () => {
    repo = await server.repository({
      '-a b/$(id)/MLProject': 'name: odd\n',
      'linked/MLproject': { link: '../-a b/$(id)/MLProject' },
      'large/MLproject': '#'.repeat(1025),
      'leak/MLproject': { link: '../../secret/password' },
      outside: { link: '../secret' },
    });
  });

  test.each(['-a b/$(id)', './linked/'])('%s is read', async (subPath) => {
    expect((await fetchSource(repo.url, { subPath })).mlproject).toBe('name: odd\n');
  });

  test.each([
    ['nowhere', 'subPath "nowhere" is not a directory of commit'],
    ['large', 'MLproject is larger than 1 KiB'],
    ['leak', 'MLproject is a link that leaves the repository'],
    ['outside', 'subPath "outside" is a link that leaves the repository'],
  ])('%s is refused', async (subPath, message) => {
    const { result, mlproject } = await fetchSource(repo.url, { subPath, secret: login });
    expect(result).toContain(message);
    expect(mlproject).toBe('');
  });
});
