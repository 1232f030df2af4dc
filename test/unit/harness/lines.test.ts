import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { linesOf } from '../../harness/lines.js';

test('an error that comes after the reader has left is not thrown', async () => {
  const response = new PassThrough();
  response.write('first\nsecond\n');
  const lines = linesOf(response);
  expect((await lines.next()).value).toBe('first');
  await lines.return();
  expect(() => response.emit('error', new Error('aborted'))).not.toThrow();
  expect(response.destroyed).toBe(true);
});

test('an error while reading reaches the reader', async () => {
  const response = new PassThrough();
  const next = linesOf(response).next();
  response.destroy(new Error('aborted'));
  await expect(next).rejects.toThrow('aborted');
});
