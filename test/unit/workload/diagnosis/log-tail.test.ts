import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cleanTail } from '../../../../src/workload/diagnosis/log-tail.js';

test.each([
  ['plain text', 'Traceback:\n\tline 1\n\nError é😀\n', 'Traceback:\n\tline 1\n\nError é😀'],
  ['Windows line ends', 'one\r\ntwo\r\n', 'one\ntwo'],
  ['a progress bar', 'start\n\r 1%|#\r 50%|##\r100%|###\r      \r\ndone\n', 'start\n100%|###\ndone'],
  ['colours and a window title', '\u001b[1;31mred\u001b[0m \u001b]0;title\u0007text', 'red text'],
  ['control characters', 'a\0b\bc\u202ed\u007fe', 'abcde'],
  ['nothing', '\n', ''],
])('%s', (_, log, tail) => {
  expect(cleanTail(Buffer.from(log))).toBe(tail);
});

test('keeps the end of a 10 MB line, and cuts between characters', () => {
  expect(cleanTail(Buffer.from(`${'😀'.repeat(2_500_000)}end`))).toBe(`${'😀'.repeat(1023)}end`);
});

test('a long progress bar does not push out what came before it', () => {
  expect(cleanTail(Buffer.from(`warning\n${'\r 50%|#####|'.repeat(2000)}`))).toBe('warning\n 50%|#####|');
});

test('any bytes give at most 4 KiB of printable UTF-8', () => {
  const property = fc.property(fc.uint8Array({ maxLength: 20_000, size: 'max' }), (bytes) => {
    const tail = cleanTail(Buffer.from(bytes));
    expect(Buffer.byteLength(tail)).toBeLessThanOrEqual(4096);
    expect(tail).not.toMatch(/(?![\n\t])[\p{Cc}\p{Cs}]/u);
  });
  fc.assert(property, { seed: 1 });
});
