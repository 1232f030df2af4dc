import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type { TestContext } from 'vitest';
import { REGISTRY } from '../harness/addresses.js';

// What the real registry answers when another push records one of the image's layers at the same moment.
const errors = [
  { code: 'DIGEST_INVALID', message: 'provided digest did not match uploaded content' },
  { code: 'MANIFEST_BLOB_UNKNOWN', message: 'blob unknown to registry' },
];

/** The open registry at another address, where the first manifests are refused. */
export async function busyRegistry(address: string, refusals: number, afterwards: TestContext['onTestFinished']) {
  let manifests = 0;
  const server = http.createServer((request, response) => {
    const { method, headers, url = '' } = request;
    if (method === 'PUT' && url.includes('/manifests/') && ++manifests <= refusals) {
      response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ errors }));
      return;
    }
    const onward = http.request(`http://${REGISTRY}${url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  // A client that tries TLS first is turned away at once.
  server.on('clientError', (_error, socket) => socket.destroy());
  const [host, port] = address.split(':');
  await once(server.listen(Number(port), host), 'listening');
  afterwards(() => server.close().closeAllConnections());
  return { host: `${host}:${(server.address() as AddressInfo).port}`, manifests: () => manifests };
}
