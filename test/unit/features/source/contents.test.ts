import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { contentsOf } from '../../../../src/features/source/contents.js';
import { paxRecord, tar } from '../../../support/archives.js';

const read = (data: object, archive?: Buffer) =>
  contentsOf({ data, binaryData: archive && { 'project.tar.gz': archive.toString('base64') } } as any, true);

test.each([
  ['a key', { mlproject: 'key' }, undefined, 'key'],
  ['the exact spelling first', { MLProject: 'other', MLproject: 'key' }, undefined, 'key'],
  ['an archive', {}, tar({ path: './MLproject', text: 'packed' }), 'packed'],
  ['a key before an archive', { MLproject: 'key' }, tar({ path: 'MLproject', text: 'packed' }), 'key'],
  [
    'the last of two entries, as tar has it',
    {},
    tar({ path: 'MLproject', text: '1' }, { path: 'MLproject', text: '2' }),
    '2',
  ],
  [
    'links',
    {},
    tar(
      { path: 'a/gpu', text: 'linked' },
      { path: 'a/hard', type: 'Link', linkpath: './a/gpu' },
      { path: 'a/soft', type: 'SymbolicLink', linkpath: 'hard' },
      { path: 'MLproject', type: 'SymbolicLink', linkpath: 'a/soft' },
    ),
    'linked',
  ],
  ['no subfolder', {}, tar({ path: 'sub/MLproject', text: 'packed' }), undefined],
])('the MLproject comes from %s', async (_, data, archive, expected) => {
  expect((await read(data, archive && gzipSync(archive))).mlproject?.toString()).toBe(expected);
});

test.each([
  ['is not a gzip file', tar({ path: 'a' })],
  ['is not a gzip file', gzipSync(tar({ path: 'a' })).subarray(0, 30)],
  ['is not a tar archive', gzipSync('plain text')],
  ['is not a tar archive', gzipSync(tar({ path: 'a', text: 'x'.repeat(5000) }).subarray(0, 2048))],
  ['is compressed twice', gzipSync(gzipSync(tar({ path: 'a' })))],
  ['"a/../../b", a path outside', gzipSync(tar({ path: 'a/../../b' }))],
  ['unpacks to more than 32 MiB', gzipSync(tar({ path: 'a', text: 'x'.repeat(2 ** 25) }))],
  ['unpacks to more than 32 MiB', gzipSync(Buffer.concat([tar({ path: 'a' }), Buffer.alloc(2 ** 25)]))],
  ['MLproject is larger than 256 KiB', gzipSync(tar({ path: 'MLproject', text: 'x'.repeat(256 * 1024 + 1) }))],
  ['no ordinary file', gzipSync(tar({ path: 'a', type: 'ExtendedHeader', text: 'x'.repeat(2 ** 21) }, { path: 'a' }))],
  [
    'over 4096 characters',
    gzipSync(tar({ path: 'a', type: 'ExtendedHeader', text: paxRecord('path', 'a/'.repeat(3000)) }, { path: 'a' })),
  ],
  ['"/etc/x", a path outside', gzipSync(tar({ path: '/etc/x' }))],
  ['leads to no file', gzipSync(tar({ path: 'MLproject', type: 'SymbolicLink', linkpath: '../x' }))],
  ['leads to no file', gzipSync(tar({ path: 'MLproject', type: 'SymbolicLink', linkpath: 'MLproject' }))],
])('an archive is refused: %s', async (message, archive) => {
  await expect(read({}, archive)).rejects.toThrow(message);
});

test('the digest follows names and contents, not their order', async () => {
  const digest = async (data: object) => (await read(data)).digest;
  expect(await digest({ a: '1', b: '2' })).toBe(await digest({ b: '2', a: '1' }));
  const different = await Promise.all(
    [{ a: '1', b: '2' }, { a: '2', b: '1' }, { a: '1b 1\n2' }, { a: '1' }].map(digest),
  );
  expect(new Set(different).size).toBe(4);
});
