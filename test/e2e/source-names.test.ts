import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { REGISTRY, shellRun, useNamespace } from '../harness/index.js';
import { gitEnv } from '../support/git-repository.js';
import { useGitServer } from '../support/git-server.js';

const ns = useNamespace();
const server = useGitServer();
const build = { repository: `${REGISTRY}/names` };

// As printf reads them, since a string of ours would reach the disk as UTF-8. The .bin files are in Git LFS.
const names = String.raw`'caf\351' 'caf\350' 'd\377r/in' 'c:x' 'a\\b' 'two\nlines' 'caf\351.bin' 'c:x.bin' 'two\nlines.bin'`;
const forEachName = (command: string) => `for name in ${names}; do file=$(printf "$name"); ${command}; done`;
const check = forEachName('[ "$(cat "$file")" = "$name" ] || echo "wrong: $name"');

let repo: Awaited<ReturnType<typeof server.repository>>;
beforeAll(async () => {
  repo = await server.repository({ README: '' });
  const write = forEachName('mkdir -p "$(dirname "$file")"; printf %s "$name" >"$file"');
  const script = `git lfs install --local --skip-repo; git lfs track '*.bin'; ${write}; git add .; git commit -qm names`;
  await execa('sh', ['-ec', script], { cwd: repo.directory, env: gitEnv });
});

test.concurrent.each([
  ['fetched', {}],
  ['built', { build }],
])('odd file names, and the LFS files among them, arrive whole when %s', async (name, spec) => {
  await ns.create(shellRun(name, `${check}; echo checked`, { source: { git: { url: repo.url } }, ...spec }));
  await ns.waitForRun(name, 'Succeeded');
  expect(await ns.logs(name)).toBe('checked\n');
});

test.concurrent('a name that an image cannot hold is refused, unless .dockerignore leaves it out', async () => {
  const odd = await server.repository({ 'data/.wh.kept': '', 'data/kept': '' });
  const ignoring = await odd.commit({ '.dockerignore': '**/.wh.*' });
  const from = (revision: string) => ({ source: { git: { url: odd.url, revision } }, build });
  await ns.create(shellRun('whiteout', 'ls -A data', from(odd.first)));
  await ns.create(shellRun('ignored', 'ls -A data', from(ignoring)));

  const { status } = await ns.waitForRun('whiteout', (run) => run.status.finishTime);
  expect(status, await ns.logs('whiteout').catch(String)).toMatchObject({
    reason: 'BuildFailed',
    message: expect.stringContaining('data/.wh.kept'),
  });
  await ns.waitForRun('ignored', 'Succeeded');
  expect(await ns.logs('ignored')).toBe('kept\n');
});

test.concurrent('a name that Git will not write is refused', async () => {
  const odd = await server.repository({ file: '' });
  await odd.git('config', 'core.protectNTFS', 'false');
  await odd.commit({ 'git~1/data': '' });
  await ns.create(shellRun('reserved', 'true', { source: { git: { url: odd.url } } }));
  const { status } = await ns.waitForRun('reserved', { phase: 'Failed', reason: 'SourceFailed' });
  expect(status.message).toContain('git~1/data');
});
