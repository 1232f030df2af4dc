// It needs GNU tar, so it is not a unit test.
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { contentsOf } from '../../src/features/source/contents.js';

const read = (data: object, archive?: Buffer) =>
  contentsOf({ data, binaryData: archive && { 'project.tar.gz': archive.toString('base64') } } as any, true);

test.for([
  '--format=gnu',
  '--format=posix --sparse-version=0.0',
  '--format=posix --sparse-version=0.1',
  '--format=posix --sparse-version=1.0',
])('a sparse file of 1 GiB, packed by tar %s, is refused', async (flags) => {
  const cwd = mkdtempSync(join(tmpdir(), 'sparse-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'MLproject'), 'name: a');
  writeFileSync(join(cwd, 'holes'), 'data');
  truncateSync(join(cwd, 'holes'), 2 ** 30);
  const { stdout } = await execa('tar', ['-czSf', '-', ...flags.split(' '), '.'], {
    cwd,
    encoding: 'buffer',
    stripFinalNewline: false,
  });
  await expect(read({}, Buffer.from(stdout))).rejects.toThrow(/sparse file, which could unpack to more than 32 MiB/);
});
