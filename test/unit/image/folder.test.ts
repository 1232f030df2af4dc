import { execFileSync } from 'node:child_process';
import { chmodSync, linkSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { list } from 'tar';
import { describe, expect, test } from 'vitest';
import { writeContext } from '../../../src/image/context.js';
import { listFolder } from '../../../src/image/folder.js';
import { useFolders } from '../../support/folders.js';

const folder = useFolders();
const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));
const paths = (root: string, gitignore: boolean) => listFolder(root, { gitignore }).map(({ path }) => path);

describe('what leaves the machine', () => {
  test('.dockerignore is honoured as saved on Windows, and .git stays out at any depth', () => {
    const root = folder({
      '.dockerignore': '\uFEFF.env\r\n# data\r\ndata/\r\n!data/schema.json\r\n**/*.ckpt\r\n.*ignore\r\n',
      '.gitignore': 'train.py',
      ...empty('.env', '.git/HEAD', 'lib/.git', 'lib/.env', 'lib/a.ckpt', 'data/big', 'data/schema.json', 'train.py'),
    });
    expect(paths(root, false)).toEqual(['data/schema.json', 'lib', 'lib/.env', 'train.py']);
  });

  test('.gitignore files count from the top of the work tree down, as in Git', () => {
    const root = folder({
      '.gitignore': '*.log\n/project/out/\n.gitignore\n',
      'project/lib/.gitignore': '!keep.log\ncache/\n',
      ...empty('.git/HEAD', ...['a.log', 'out/x', 'lib/keep.log', 'lib/cache/x', 'cache'].map((p) => `project/${p}`)),
    });
    expect(paths(join(root, 'project'), true)).toEqual(['cache', 'lib', 'lib/keep.log']);
  });

  test('a project in a directory that Git ignores is not empty', () => {
    const root = folder({ '.gitignore': 'scratch/', ...empty('.git/HEAD', 'scratch/project/train.py') });
    expect(paths(join(root, 'scratch/project'), true)).toEqual(['train.py']);
  });

  test('links are not followed, and pipes are left out', () => {
    const root = folder();
    symlinkSync(folder(empty('outside')), join(root, 'link'));
    execFileSync('mkfifo', [join(root, 'pipe')]);
    symlinkSync('./link', join(root, 'near'));
    symlinkSync('a/../../b', join(root, 'up'));
    expect(listFolder(root, { gitignore: true })).toMatchObject([
      { path: 'link', leadsOut: true },
      { path: 'near', leadsOut: false },
      { path: 'up', leadsOut: true },
    ]);
  });
});

describe('the build context', () => {
  const base = { name: 'python:3.12', id: 'sha256:1', user: '' };
  const files = { 'a.py': 'same', 'lib/b.py': 'same', 'run.sh': '#!/bin/sh' };
  const hash = (root: string, image = base, file = join(folder(), 'context.tar')) =>
    writeContext(root, listFolder(root, { gitignore: false }), image, file);

  test('has one hash whatever the place, times, umask and hard links', async () => {
    const other = folder({ 'lib/b.py': 'same', 'run.sh': '#!/bin/sh', '.git/HEAD': 'x' });
    linkSync(join(other, 'lib/b.py'), join(other, 'a.py'));
    chmodSync(join(other, 'a.py'), 0o600);
    utimesSync(join(other, 'run.sh'), 1, 1);
    expect(await hash(other)).toBe(await hash(folder(files)));
  });

  test('has another for other content, names, executable bits or base image', async () => {
    const executable = folder(files);
    chmodSync(join(executable, 'a.py'), 0o755);
    const hashes = await Promise.all([
      hash(folder(files)),
      hash(folder({ ...files, 'a.py': 'edit' })),
      hash(folder({ ...files, empty: '' })),
      hash(executable),
      hash(folder(files), { ...base, id: 'sha256:2' }),
    ]);
    expect(new Set(hashes).size).toBe(5);
  });

  test("holds our Dockerfile beside the project's files, whatever their names", async () => {
    const long = `${'é'.repeat(100)}.txt`;
    const file = join(folder(), 'context.tar');
    await hash(folder({ Dockerfile: '', '@list': '', [long]: '', 'run.sh': '#!' }), base, file);
    const members: string[] = [];
    await list({ file, onReadEntry: ({ path, mode }) => members.push(`${mode!.toString(8)} ${path}`) });
    expect(members).toEqual([
      '644 Dockerfile',
      '755 code/',
      '644 code/@list',
      '644 code/Dockerfile',
      '755 code/run.sh',
      `644 code/${long}`,
    ]);
  });
});
