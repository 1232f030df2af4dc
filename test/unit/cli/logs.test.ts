import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogCursor } from '../../../src/workload/logs/cursor.js';
import { lastLines, LogOutput, stripUnsafeEscapes } from '../../../src/cli/follow/log-output.js';

const read = async (cursor: LogCursor, chunks: string[]) =>
  (await Readable.from(cursor.newText(chunks)).toArray()).join('');
const stamp = (index: number) => `2026-01-01T00:00:00.${String(index).padStart(9, '0')}Z `;

test('however a log is cut and opened again, every byte is printed once', async () => {
  const line = fc.string({ unit: fc.constantFrom('a', ' ', '\r', '\xff', '2026-') });
  const cuts = fc.array(fc.tuple(fc.nat(400), fc.integer({ min: 1, max: 50 })));
  // CRI-O gives one timestamp to all the lines that it reads at once.
  const perStamp = fc.integer({ min: 1, max: 4 });
  const property = fc.asyncProperty(fc.array(line, { minLength: 1 }), cuts, perStamp, async (lines, reads, sharing) => {
    const stream = lines.map((text, index) => stamp(Math.floor(index / sharing)) + text).join('\n');
    const cursor = new LogCursor();
    let printed = '';
    for (const [length, size] of [...reads, [Infinity, 7]]) {
      printed += await read(cursor, stream.slice(0, length).match(new RegExp(`[^]{1,${size}}`, 'g')) ?? []);
    }
    expect(printed).toBe(lines.join('\n'));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('standard output and error may be out of order in a stream that was never cut', async () => {
  expect(await read(new LogCursor(), [`${stamp(2)}out\n${stamp(1)}err\n`])).toBe('out\nerr\n');
});

test('lines that are out of order come once, though the log is read again', async () => {
  const [cursor, log] = [new LogCursor(), `${stamp(1)}a\n${stamp(3)}out\n${stamp(2)}err\n`];
  expect(await read(cursor, [log])).toBe('a\nout\nerr\n');
  expect(await read(cursor, [log])).toBe('');
  expect(await read(cursor, [`${log}${stamp(4)}b\n`])).toBe('b\n');
});

test('a stream that is opened again tells when it no longer has the last line', async () => {
  const starts: unknown[] = [];
  const cursor = new LogCursor((time, after) => starts.push([`${time} `, after && `${after} `]));
  await read(cursor, [`${stamp(1)}a\n`]);
  await read(cursor, [`${stamp(1)}a\n${stamp(2)}b\n`]);
  expect(await read(cursor, [`${stamp(9)}z\n`])).toBe('z\n');
  expect(starts).toEqual([
    [stamp(1), undefined],
    [stamp(9), stamp(2)],
  ]);
});

test("the kubelet's own words are not the program's", async () => {
  expect(await read(new LogCursor(), ['unable to retrieve container logs for containerd://1'])).toBe('');
});

test('a terminal gets colours and progress bars, but no title, clipboard or reset', () => {
  const tame = (text: string) =>
    Buffer.from(stripUnsafeEscapes(Buffer.from(text).toString('latin1')), 'latin1').toString();
  const harmless = '\x1b[1;31mred\x1b[0m\r\x1b[A\x1b[K\t█ é😀\n';
  expect(tame(harmless)).toBe(harmless);
  expect(tame('\x1b]52;c;eA==\x07\x1bc\u009b2J')).toBe(']52;c;eA==c2J');
});

test('the last lines are the same however a log is cut into pieces', () => {
  const piece = fc.string({ unit: fc.constantFrom('a', '\n') });
  fc.assert(
    fc.property(fc.array(piece), fc.nat(4), (pieces, count) => {
      const lines = pieces.join('').match(/[^\n]*\n|[^\n]+/g) ?? [];
      const expected = lines.slice(Math.max(0, lines.length - count)).join('');
      expect(pieces.reduce((held, each) => lastLines(held + each, count), '')).toBe(expected);
    }),
    { seed: 1 },
  );
});

test('a line that comes in parts gets one timestamp, and an old one is left out', () => {
  const { shown } = new LogOutput({ timestamps: true, since: Date.parse('2030-01-01T00:00:01Z') });
  const [old, recent] = ['2030-01-01T00:00:00.999999999Z', '2030-01-01T00:00:01.000000001Z'];
  expect([shown('old\n', old), shown('a', recent), shown('b\n', recent)]).toEqual(['', `${recent} a`, 'b\n']);
});

test('without colours, a progress bar is still redrawn', () => {
  expect(stripUnsafeEscapes('\x1b[31mred\x1b[0m\r\x1b[K', false)).toBe('red\r\x1b[K');
});
