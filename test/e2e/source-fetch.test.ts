import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import script from '../../src/features/source/fetch.sh?raw';
import { scratchDir } from '../harness/paths.js';
import { requireProgram } from '../harness/prerequisites.js';
import { bearerToken, login } from '../support/git-http.js';
import { writeFiles } from '../support/files.js';
import { useGitServer } from '../support/git-server.js';
import { passphrase } from '../support/git-ssh.js';
import { git, gitLfs } from '../support/source.tools.js';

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
  { revision = 'HEAD', subPath = '', secret = {}, dir = scratchDir('fetch'), variables = {} } = {},
) {
  writeFiles(join(dir, 'secret'), secret);
  await mkdir(join(dir, 'home'), { recursive: true });
  const env = {
    PATH: `${git.path}/bin:${gitLfs.path}/bin:${applets}`,
    HOME: join(dir, 'home'),
    SOURCE_DIR: join(dir, 'code'),
    SOURCE_CREDENTIALS: join(dir, 'secret'),
    SOURCE_REPORT: join(dir, 'report'),
    SOURCE_MLPROJECT_LIMIT: '1024',
    SOURCE_URL: url,
    SOURCE_REVISION: revision,
    SOURCE_SUBPATH: subPath,
    ...variables,
  };
  const { stdout, stderr, failed } = await execa(join(applets, 'sh'), ['-c', script], {
    env,
    extendEnv: false,
    reject: false,
    cwd: dir,
  });
  const report = failed || !env.SOURCE_REPORT ? '' : await readFile(env.SOURCE_REPORT, 'utf8');
  return {
    dir,
    report,
    stderr,
    /** The last line of a failure; else the commit. */
    result: failed ? stderr.split('\n').at(-1) : report.slice(0, 40),
    mlproject: Buffer.from(stdout, 'base64').toString(),
    read: (path: string) => readFile(join(env.SOURCE_DIR, path), 'utf8'),
    files: () => readdir(env.SOURCE_DIR, { recursive: true }),
  };
}

/** As a run's own pod fetches, which reports nothing. */
const inRunPod = { SOURCE_REPORT: '', SOURCE_MLPROJECT_LIMIT: '' };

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

describe.concurrent('a tag and a branch of one name', () => {
  let repo: Awaited<ReturnType<typeof server.repository>>;
  let newer: string;
  beforeAll(async () => {
    repo = await server.repository({ version: 'tag' });
    await repo.git('tag', 'light');
    for (const name of ['annotated', 'same', 'alone']) await repo.git('tag', '-am', 'release', name);
    await repo.git('branch', 'same');
    newer = await repo.commit({ version: 'branch' });
    for (const name of ['light', 'annotated', 'x/refs/heads/alone']) await repo.git('branch', name);
  });

  test.each(['light', 'annotated'])('are refused when they differ, and both full names work: %s', async (name) => {
    expect((await fetchSource(repo.url, { revision: name })).result).toBe(
      `"${name}" is both a tag and a branch of ${repo.url}, at different commits: ` +
        `set source.git.revision to refs/tags/${name} or refs/heads/${name}`,
    );
    expect((await fetchSource(repo.url, { revision: `refs/tags/${name}` })).report).toBe(`${repo.first}\n`);
    expect((await fetchSource(repo.url, { revision: `refs/heads/${name}` })).report).toBe(`${newer} branch\n`);
  });

  test.each(['same', 'alone'])('are taken when there is one commit to mean: %s', async (revision) => {
    expect((await fetchSource(repo.url, { revision })).result).toBe(repo.first);
  });
});

describe.concurrent('Git LFS', () => {
  const POINTER = /^version https:\/\/git-lfs/;
  const withoutLfs = () => ({ PATH: `${git.path}/bin:${applets}` });
  const downloads = ({ name }: { name: string }) =>
    server.web.requests.filter(({ url }) => url.includes(name) && /[0-9a-f]{64}$/.test(url));
  async function withData(files: Record<string, string> = { file: '' }) {
    const repo = await server.repository(files);
    await repo.commitLfs({ '-data set.bin': 'real data' });
    return repo;
  }
  let repo: Awaited<ReturnType<typeof withData>>;
  beforeAll(async () => void (repo = await withData()));

  const ways: Record<string, () => [string, Record<string, string>]> = {
    'no login': () => [repo.url, {}],
    'a password': () => [repo.https, server.web.secret],
    'a bearer token': () => [repo.https, { bearerToken, caFile: server.web.cert }],
    'a client certificate': () => [
      repo.https.replace('private', 'mutual'),
      { 'ca.crt': server.web.cert, 'tls.crt': server.web.cert, 'tls.key': server.web.key },
    ],
    'an SSH key': () => [
      repo.ssh,
      { ...server.ssh.secret, identity: server.ssh.lockedIdentity, password: passphrase, 'ca.crt': server.web.cert },
    ],
  };
  test.each(Object.keys(ways))('files arrive with %s', async (name) => {
    const [url, secret] = ways[name]!();
    const fetched = await fetchSource(url, { secret, variables: inRunPod });
    expect(fetched.stderr).toBe('');
    expect(await fetched.read('-data set.bin')).toBe('real data');
    expect((await fetched.files()).sort()).toEqual(['-data set.bin', '.gitattributes', 'file']);
  });

  test('files arrive in submodules and outside subPath, with their modes, whatever .lfsconfig leaves out', async () => {
    const library = await server.repository({ '.lfsconfig': '[lfs]\nfetchexclude = *\nfetchinclude = none\n' });
    const pinned = await library.commitLfs({ tool: '#!/bin/sh\n' });
    const top = await withData({ 'project/main': '' });
    await top.addSubmodule('a lib', `../${library.name}`, pinned);

    const fetched = await fetchSource(top.https, {
      secret: server.web.secret,
      subPath: 'project',
      variables: inRunPod,
    });
    expect(fetched.stderr).toBe('');
    expect([await fetched.read('a lib/tool'), await fetched.read('-data set.bin')]).toEqual([
      '#!/bin/sh\n',
      'real data',
    ]);
    const modeOf = async (path: string) => (await stat(join(fetched.dir, 'code', path))).mode & 0o777;
    expect([await modeOf('a lib/tool'), await modeOf('-data set.bin')]).toEqual([0o777, 0o666]);
  });

  test('preparing downloads the MLproject and the smallest file, and no more', async () => {
    const large = await server.repository({ 'project/MLproject': { link: '../shared' } });
    await large.commitLfs({ shared: 'name: from LFS\n', small: 's', 'large.bin': 'l'.repeat(100) });
    expect((await fetchSource(large.url, { subPath: 'project' })).mlproject).toBe('name: from LFS\n');
    expect(downloads(large)).toHaveLength(2);
  });

  test('files stay pointers when declined, though the image turns the filter on', async () => {
    const declined = await withData();
    const system = writeFiles(scratchDir('system'), { config: '[filter "lfs"]\nprocess = git-lfs filter-process\n' });
    const variables = { ...inRunPod, SOURCE_LFS: 'false', GIT_CONFIG_SYSTEM: join(system, 'config') };
    expect(await (await fetchSource(declined.url, { variables })).read('-data set.bin')).toMatch(POINTER);
    expect(downloads(declined)).toEqual([]);
  });

  test('an image without git-lfs is refused only when there is a file to fetch', async () => {
    expect((await fetchSource(repo.url, { variables: withoutLfs() })).result).toMatch(
      /^"-data set.bin" is in Git LFS, and the image .* has no git-lfs.*source.git.lfs/,
    );
    const plain = await server.repository({ 'plain.bin': 'committed before the rule' });
    const commit = await plain.commit({ '.gitattributes': '*.bin filter=lfs\n' });
    expect((await fetchSource(plain.url, { variables: withoutLfs() })).result).toBe(commit);
  });

  test.each([
    ['preparing', {}],
    ["a run's pod", inRunPod],
  ])('an object that the server lacks fails %s by name', async (_, variables) => {
    const broken = await withData({ '.lfsconfig': '[lfs]\nskipdownloaderrors = true\n' });
    await rm(join(broken.directory, '.git/lfs'), { recursive: true });
    expect((await fetchSource(broken.url, { variables })).result).toMatch(
      /^cannot fetch "-data set.bin" from Git LFS: the server does not have it.*source.git.lfs/,
    );
  });

  test.each([login, { bearerToken }])(
    'a server that .lfsconfig names is not offered the credentials',
    async (secret) => {
      const store = await withData();
      const other = `${server.web.http}/private/${store.name}/info/lfs`;
      const top = await withData({ '.lfsconfig': `[lfs]\nurl = ${other}\n` });

      const { result } = await fetchSource(top.https, { secret: { ...secret, 'ca.crt': server.web.cert } });
      expect(result).toContain('from Git LFS: the server refused the login');
      const offered = server.web.requests
        .filter(({ url }) => url.includes(store.name))
        .map((each) => each.authorization);
      expect(new Set(offered)).toEqual(new Set([undefined]));
    },
  );

  test('an unknown authority behind an SSH address is explained', async () => {
    expect((await fetchSource(repo.ssh, { secret: server.ssh.secret })).result).toMatch(/from Git LFS: .*"ca.crt"/);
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
