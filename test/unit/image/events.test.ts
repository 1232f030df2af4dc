import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { followEvents } from '../../../src/image/engine.js';

const silent = { line: () => undefined, transfer: () => undefined };

test("a connection that breaks after Docker's failure leaves that failure as the error", async () => {
  const stream = new PassThrough();
  stream.write('{"error":"no space left"}\n');
  await expect(followEvents('the push', Promise.resolve(stream), silent)).rejects.toThrow('push failed: no space left');
  expect(() => stream.emit('error', new Error('aborted'))).not.toThrow();
});

test('a connection that breaks before the end is an error', async () => {
  const stream = new PassThrough();
  stream.write('{"stream":"Step 1/2"}\n');
  const progress = { ...silent, line: () => void stream.destroy(new Error('aborted')) };
  await expect(followEvents('the build', Promise.resolve(stream), progress)).rejects.toThrow('build failed: aborted');
});
