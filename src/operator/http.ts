import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { Registry } from 'prom-client';
import { messageOf } from '../kube/errors.js';

/** Each check returns what is wrong, or undefined. */
export interface Endpoints {
  registry: Registry;
  whyUnhealthy(): string | undefined;
  whyUnready(): string | undefined;
}

type Answer = [status: number, body: string, type?: string];

async function answer(path: string, endpoints: Endpoints): Promise<Answer> {
  const check = (fault: string | undefined): Answer => (fault ? [503, `${fault}\n`] : [200, 'ok\n']);
  if (path === '/healthz') return check(endpoints.whyUnhealthy());
  if (path === '/readyz') return check(endpoints.whyUnready());
  if (path === '/metrics') return [200, await endpoints.registry.metrics(), endpoints.registry.contentType];
  return [404, 'not found: try /metrics, /healthz or /readyz\n'];
}

export async function serve(port: number, host: string | undefined, endpoints: Endpoints): Promise<Server> {
  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0] ?? '', endpoints)
      .catch((error: unknown): Answer => [500, `${messageOf(error)}\n`])
      .then(([status, body, type = 'text/plain; charset=utf-8']) =>
        response.writeHead(status, { 'content-type': type }).end(body),
      );
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new Error(`cannot listen on port ${port}: ${messageOf(error)}; choose another with --http-port`, {
      cause: error,
    });
  }
  return server;
}
