import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { KubeClient } from '../../src/kube/client.js';
import { Connection } from '../../src/kube/connection.js';
import { ConnectionError } from '../../src/kube/errors.js';
import { configMaps } from '../../src/kube/resources.js';
import { calls, isWrite } from '../faults/call.js';
import { FaultProxy, pass } from '../faults/proxy.js';
import { writeKubeconfig } from '../harness/credentials.js';
import { until, useNamespace } from '../harness/index.js';
import { freePort } from '../harness/servers.js';

const ns = useNamespace({ operator: false });
const absent = () => ({ namespace: ns.name, name: 'absent' });
const unnamed = (data = {}) => ({ metadata: { namespace: ns.name, generateName: 'sent-' }, data });
const anything = () => true;

async function faultProxy() {
  const proxy = await FaultProxy.start();
  onTestFinished(() => proxy.close());
  return proxy;
}

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function splice(socket: Socket, url: string) {
  const { hostname, port } = new URL(url);
  const upstream = connect(Number(port), hostname).on('error', () => socket.destroy());
  socket.on('error', () => upstream.destroy());
  socket.pipe(upstream).pipe(socket);
}

function clientOf(server: string, { cluster = {}, user, writeGuard }: any = {}) {
  const kubeconfig = writeKubeconfig({ server });
  const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  Object.assign(config.clusters[0].cluster, cluster);
  if (user) config.users[0].user = user;
  writeFileSync(kubeconfig, JSON.stringify(config));
  return new KubeClient(new Connection({ kubeconfig }), { writeGuard });
}

test('requests share a connection, deletions too', async () => {
  const proxy = await faultProxy();
  const sockets = new Set();
  proxy.always(anything, (exchange) => (sockets.add(exchange.response.socket), pass(exchange)));
  const client = clientOf(proxy.url);
  for (let count = 0; count < 10; count++) {
    const { metadata } = await client.create(configMaps, unnamed());
    await client.delete(configMaps, metadata);
    expect(await client.find(configMaps, metadata)).toBeUndefined();
  }
  // The pool frees a connection just after it has answered, so two take turns.
  expect(sockets.size).toBeLessThanOrEqual(2);
  expect(proxy.calls.find(calls('delete', 'configmaps'))!.body).toContain('preconditions');
});

test('text that spans many packets arrives whole', async () => {
  const data = { text: 'é学🙂'.repeat(50_000) };
  expect((await clientOf((await faultProxy()).url).create(configMaps, unnamed(data))).data).toEqual(data);
});

test("it checks the server's certificate, against tls-server-name if there is one, unless told not to", async () => {
  const { url } = await faultProxy();
  const find = (cluster: object) => clientOf(url, { cluster }).find(configMaps, absent());
  const noAuthority = { 'certificate-authority-data': undefined };
  await expect(find(noAuthority)).rejects.toThrow(/^cannot reach .*self-signed/);
  await expect(find({ 'tls-server-name': 'other.test' })).rejects.toThrow(/^cannot reach .*other\.test/);
  await expect(find({ 'tls-server-name': 'kubernetes.default.svc' })).resolves.toBeUndefined();
  await expect(find({ ...noAuthority, 'insecure-skip-tls-verify': true })).resolves.toBeUndefined();
});

test('it goes through proxy-url', async () => {
  const { url } = await faultProxy();
  const asked: string[] = [];
  const tunnels = createServer().on('connect', (request, socket: Socket) => {
    asked.push(request.url!, request.headers['proxy-authorization']!);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(socket, url);
  });
  const client = clientOf(url, { cluster: { 'proxy-url': `http://token@${await listen(tunnels)}` } });
  expect(await client.find(configMaps, absent())).toBeUndefined();
  expect(asked).toEqual([new URL(url).host, `Basic ${btoa('token:')}`]);
});

test("it keeps the server's path, and sends a name and password", async () => {
  const proxy = await faultProxy();
  const seen: unknown[] = [];
  proxy.always(anything, ({ response }) => {
    seen.push(response.req.url, response.req.headers.authorization);
    response.writeHead(404).end();
  });
  const client = clientOf(`${proxy.url}/k8s/clusters/one/`, { user: { username: 'me', password: 'p:ss' } });
  await client.find(configMaps, absent());
  const path = `/k8s/clusters/one/api/v1/namespaces/${ns.name}/configmaps/absent`;
  expect(seen).toEqual([path, `Basic ${btoa('me:p:ss')}`]);
});

test('a refusal is understood when a gateway repeats its headers', async () => {
  const proxy = await faultProxy();
  const headers = { 'content-type': ['application/json', 'application/json'], 'retry-after': ['7', '7'] };
  proxy.always(anything, ({ response }) => response.writeHead(429, headers).end('{"message": "slow down"}'));
  const refusal = { status: 429, message: 'slow down', retryAfterMs: 7000 };
  await expect(clientOf(proxy.url).find(configMaps, absent())).rejects.toMatchObject(refusal);
});

test('a closed port, silence and half an answer are each told apart, and nothing is sent twice', async () => {
  const closed = clientOf(`https://127.0.0.1:${await freePort()}`).find(configMaps, absent());
  await expect(closed).rejects.toThrow(/^cannot reach .*ECONNREFUSED/);

  const proxy = await faultProxy();
  const client = clientOf(proxy.url);
  const failure = (options = {}) => client.create(configMaps, unnamed(), options).catch((error: unknown) => error);
  const told = (message: RegExp) => (error: any) => error instanceof ConnectionError && message.test(error.message);
  void proxy.inject(isWrite, ({ response }) => response.destroy());
  expect(await failure()).toSatisfy(told(/^cannot reach /));
  void proxy.inject(isWrite, ({ response }) => response.write('{', () => response.socket!.end()));
  expect(await failure()).toSatisfy(told(/answer was cut short/));
  await client.find(configMaps, absent());
  expect(proxy.calls.filter(isWrite)).toHaveLength(2);
  proxy.always(isWrite, () => undefined);
  expect(await failure({ timeoutMs: 200 })).toSatisfy(told(/no answer within 0.2 s/));
});

test('a signal ends a request, and closes its connection', async () => {
  const proxy = await faultProxy();
  const stop = new AbortController();
  const closed = proxy.inject(anything, ({ response }) => (stop.abort(), once(response, 'close')));
  const options = { signal: stop.signal, timeoutMs: 0 };
  const client = clientOf(proxy.url);
  await expect(client.find(configMaps, absent(), options)).rejects.toThrow(/aborted/);
  await closed;
  await expect(client.find(configMaps, absent(), options)).rejects.toThrow(/aborted/);
  expect(proxy.calls).toHaveLength(1);
});

/** The first connection stays silent until it is let through. */
async function slowToConnect(writeGuard?: () => void) {
  const proxy = await faultProxy();
  const held: Socket[] = [];
  const gate = createTcpServer((socket) => (held.length > 0 ? splice(socket, proxy.url) : held.push(socket)));
  const client = clientOf(`https://${await listen(gate)}`, { writeGuard });
  const connecting = () => until('a connection', () => held[0]);
  return { proxy, client, connecting };
}

test('a write that timed out while connecting is not sent later', async () => {
  const { proxy, client, connecting } = await slowToConnect();
  await expect(client.create(configMaps, unnamed(), { timeoutMs: 200 })).rejects.toThrow(/no answer within/);
  splice(await connecting(), proxy.url);
  for (let count = 0; count < 5; count++) await client.find(configMaps, absent());
  expect(proxy.calls.filter(isWrite)).toEqual([]);
});

test('the guard withholds a write, and the next request is none the worse', async () => {
  const deposed = new Error('deposed');
  let leads = true;
  const { proxy, client, connecting } = await slowToConnect(() => {
    if (!leads) throw deposed;
  });
  const outcome = client.create(configMaps, unnamed()).catch((error: unknown) => error);
  const read = client.find(configMaps, absent());
  // The pool asks the guard once it has connected, so the lead may go as late as this.
  const socket = await connecting();
  leads = false;
  splice(socket, proxy.url);
  expect(await outcome).toBe(deposed);
  await read;
  expect(await client.find(configMaps, absent())).toBeUndefined();
  expect(proxy.calls.filter(isWrite)).toEqual([]);
});

test('a stream is read as it comes, apart from other requests, and leaving it closes its connection', async () => {
  const proxy = await faultProxy();
  const client = clientOf(proxy.url);
  const sockets = new Set();
  proxy.always(calls('get', 'configmaps'), (exchange) => (sockets.add(exchange.response.socket), pass(exchange)));
  await client.find(configMaps, absent());
  const closed = proxy.inject(calls('watch', 'configmaps'), ({ response }) => {
    expect(sockets).not.toContain(response.socket);
    response.write('first');
    return once(response, 'close');
  });
  for await (const chunk of await client.stream(configMaps, { namespace: ns.name }, { query: { watch: true } })) {
    expect(String(chunk)).toBe('first');
    break;
  }
  await closed;
});

test('a stream that is cut short or falls silent fails, and one that is read slowly arrives whole', async () => {
  const proxy = await faultProxy();
  const open = (fault: (response: any) => unknown, options = {}) => {
    void proxy.inject(anything, ({ response }) => fault(response));
    return clientOf(proxy.url).stream(configMaps, { namespace: ns.name }, options);
  };
  const cut = await open((response) => response.write('{', () => response.socket.end()));
  await expect(text(cut)).rejects.toThrow(/cut short/);
  await expect(text(await open((response) => response.write('{'), { timeoutMs: 2000 }))).rejects.toThrow(
    /no answer within/,
  );

  const long = await open((response) => response.end('x'.repeat(20_000_000)));
  await until('the stream is full', () => long.readableLength >= long.readableHighWaterMark);
  expect(long.readableLength).toBeLessThan(1_000_000);
  expect(await text(long)).toHaveLength(20_000_000);
});

test.for(['', 'http', 'socks5'])(
  'a request that gives up while connecting leaves no connection behind: %s',
  async (proxy) => {
    const held: Socket[] = [];
    const silent = await listen(createTcpServer((socket) => held.push(socket.on('error', () => undefined))));
    const client = clientOf(`https://${silent}`, { cluster: proxy ? { 'proxy-url': `${proxy}://${silent}` } : {} });
    const stop = new AbortController();
    const request = client.find(configMaps, absent(), { signal: stop.signal });
    const socket = await until('a connection', () => held[0]);
    const closed = new Promise((resolve) => socket.resume().on('close', resolve));
    stop.abort();
    await expect(request).rejects.toThrow(/aborted/);
    // The client's own limit for connecting is a minute.
    expect(await Promise.race([closed.then(() => 'closed'), sleep(30_000, 'open', { ref: false })])).toBe('closed');
  },
);

test('it goes through a SOCKS proxy', async () => {
  const { url } = await faultProxy();
  const asked: number[] = [];
  const socks = createTcpServer((socket) => {
    socket.once('data', () => {
      socket.write(Buffer.from([5, 0]));
      socket.once('data', (request) => {
        asked.push(request.readUInt16BE(request.length - 2));
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        splice(socket, url);
      });
    });
  });
  const client = clientOf(url, { cluster: { 'proxy-url': `socks5://${await listen(socks)}` } });
  expect(await client.find(configMaps, absent())).toBeUndefined();
  expect(asked).toEqual([Number(new URL(url).port)]);
});
