import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { HttpClient } from '../../../src/kube/http.js';

test('an idle connection is closed in our own time, though the server offers more', async () => {
  const server = createServer({ keepAliveTimeout: 600_000 }, (_, response) => response.end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const closed = once(server, 'connection').then(([socket]) => once(socket, 'close'));
  const client = new HttpClient(`http://127.0.0.1:${(server.address() as AddressInfo).port}`, { idleMs: 100 });
  await client.send({ method: 'GET', path: '/', headers: {}, timeoutMs: 0 });
  await expect(closed).resolves.toEqual([false]);
});
