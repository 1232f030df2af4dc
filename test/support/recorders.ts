import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createHttpServer, type IncomingMessage } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer as createTcpServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { execa } from 'execa';
import { scratchDir } from '../harness/paths.js';

/** A certificate that is its own authority. */
export async function certificate(name: string) {
  const cwd = scratchDir('certificate');
  await execa({ cwd })`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}
    -addext subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:api.cluster.test -keyout key -out cert`;
  return { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') };
}

function identityOf({ headersDistinct, socket }: IncomingMessage) {
  const headers = Object.entries(headersDistinct).filter(([name]) => /^(authorization|impersonate-)/.test(name));
  const name = 'getPeerCertificate' in socket && (socket as TLSSocket).getPeerCertificate();
  return {
    ...Object.fromEntries(headers.map(([key, all]) => [key, all!.map((each) => String(Buffer.from(each, 'latin1')))])),
    ...(name && 'subject' in name && { certificate: name.subject.CN }),
  };
}

/** Stand-ins for an API server and for proxies, on loopback. They record who asked, and refuse the token `stale`. */
export async function startRecorders() {
  const tls = await certificate('server');
  const seen = { requests: [] as any[], proxies: [] as string[] };
  const servers: Server[] = [];
  const sockets = new Set<Socket>();

  async function listen(server: Server) {
    servers.push(server.on('connection', (socket) => sockets.add(socket.on('error', () => undefined))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  }

  function answer(request: IncomingMessage, response: any) {
    seen.requests.push(identityOf(request));
    response.writeHead(request.headers.authorization === 'Bearer stale' ? 401 : 200).end('{}');
  }

  /** Whatever name was asked for, it leads to loopback. */
  function splice(socket: Socket, port: number) {
    const upstream = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => upstream.destroy()).on('close', () => upstream.destroy());
    socket.pipe(upstream).pipe(socket);
  }

  function proxy(name: string, server: Server = createHttpServer()) {
    const record = ({ headers }: IncomingMessage, what: string) =>
      seen.proxies.push([name, what, headers['proxy-authorization']].filter(Boolean).join(' '));
    server.on('request', (request, response) => {
      record(request, 'GET');
      answer(request, response);
    });
    server.on('connect', (request: IncomingMessage, socket: Socket) => {
      const [host, port] = request.url!.split(':');
      record(request, `CONNECT ${host}`);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      splice(socket, Number(port));
    });
    return listen(server);
  }

  const socks = createTcpServer((socket) => {
    socket.once('data', () => {
      socket.write(Buffer.from([5, 0]));
      socket.once('data', (request) => {
        seen.proxies.push(`socks ${String(request.subarray(5, -2))}`);
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        splice(socket, request.readUInt16BE(request.length - 2));
      });
    });
  });

  return {
    ca: tls.cert,
    ports: {
      https: await listen(createHttpsServer({ ...tls, requestCert: true, rejectUnauthorized: false }, answer)),
      http: await listen(createHttpServer(answer)),
      first: await proxy('first'),
      second: await proxy('second'),
      secure: await proxy('secure', createHttpsServer(tls)),
      socks: await listen(socks),
    },
    /** What has arrived since the last call. */
    take: () => ({ requests: seen.requests.splice(0), proxies: seen.proxies.splice(0) }),
    close() {
      for (const server of servers) server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
