import { gzipSync } from 'node:zlib';
import { Header, type HeaderData } from 'tar';
import { expect, test } from 'vitest';
import { contentsOf } from '../../../src/source/config-map/contents.js';

function tar(...entries: (HeaderData & { text?: string })[]) {
  const blocks = entries.flatMap(({ text = '', ...fields }) => {
    const header = new Header({ type: 'File', mode: 0o644, size: text.length, ...fields });
    header.encode();
    return [header.block!, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, '\0'))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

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
