import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';
import { execa } from 'execa';
import { NODE_IP } from '../harness/addresses.js';
import { serveLfs } from './git-lfs.js';
import { gitEnv } from './git-repository.js';
import { git } from './source.tools.js';

export const login = { username: 'robot@example.com', password: `s3cret $(id) "it's" \\n%s;` };
export const bearerToken = 'token-5c1d09e7';
const accepted = [`Basic ${btoa(`${login.username}:${login.password}`)}`, `Bearer ${bearerToken}`];

/**
 * `git http-backend` at `/<door>/<repository>`. The doors: `open`; `private`, for `login` or `bearerToken`; `mutual`,
 * for the client certificate; `old`, protocol 0, which serves only tips; `flaky`, a 503 at first; `echo`, which
 * refuses a login by repeating it; `stalled`, which never answers. Git LFS is served behind the same doors.
 */
export async function serveHttp(root: string) {
  const { cert, key } = await selfSigned(root);
  const requests: { url: string; authorization?: string }[] = [];

  function handle(request: IncomingMessage, response: ServerResponse) {
    const { url = '', headers } = request;
    const { authorization } = headers;
    const isFirst = !requests.some((earlier) => earlier.url === url);
    requests.push({ url, authorization });
    const [, door, path = '', query = ''] = /^\/(\w+)([^?]*)\??(.*)/.exec(url) ?? [];
    const refuse = (status: number, text = '') =>
      response.writeHead(status, { 'www-authenticate': 'Basic realm="git"', 'content-type': 'text/plain' }).end(text);

    if (door === 'stalled') return;
    if (door === 'private' && !accepted.includes(authorization ?? '')) refuse(401);
    else if (door === 'echo') refuse(401, `no such login: ${atob(authorization?.split(' ')[1] ?? '')}`);
    else if (door === 'mutual' && !(request.socket instanceof TLSSocket && request.socket.authorized)) refuse(403);
    else if (door === 'flaky' && isFirst && path.endsWith('/refs')) refuse(503);
    else if (path.includes('/info/lfs/')) void serveLfs(root, request, response);
    else {
      const protocol = door === 'old' ? '' : String(headers['git-protocol'] ?? '');
      void backend(request, response, {
        GIT_PROJECT_ROOT: root,
        PATH_INFO: path,
        QUERY_STRING: query,
        GIT_PROTOCOL: protocol,
      });
    }
  }

  const plain = http.createServer(handle);
  const secure = https.createServer({ cert, key, ca: cert, requestCert: true, rejectUnauthorized: false }, handle);
  const address = async (server: http.Server) => {
    await once(server.listen(0, NODE_IP), 'listening');
    return `${NODE_IP}:${(server.address() as AddressInfo).port}`;
  };
  return {
    http: `http://${await address(plain)}`,
    https: `https://${await address(secure)}`,
    cert,
    key,
    requests,
    /** The keys of a Secret that opens the `private` door. */
    secret: { ...login, 'ca.crt': cert },
    stop() {
      for (const server of [plain, secure]) server.close().closeAllConnections();
    },
  };
}

async function backend(request: IncomingMessage, response: ServerResponse, variables: Record<string, string>) {
  const env = {
    ...gitEnv,
    ...variables,
    GIT_HTTP_EXPORT_ALL: '1',
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const child = spawn(git.bin('git'), ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  // The backend reads nothing when it refuses a request.
  request.pipe(child.stdin).on('error', () => undefined);
  const answer = await buffer(child.stdout);
  const end = answer.indexOf('\r\n\r\n');
  const lines = answer.toString('utf8', 0, end).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(parseInt(Status), headers).end(answer.subarray(end + 4));
}

async function selfSigned(cwd: string) {
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=git -keyout tls.key -out tls.crt';
  await execa(git.bin('openssl'), [...request.split(' '), '-addext', `subjectAltName=IP:${NODE_IP}`], { cwd });
  return { cert: await readFile(join(cwd, 'tls.crt'), 'utf8'), key: await readFile(join(cwd, 'tls.key'), 'utf8') };
}
