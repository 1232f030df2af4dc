import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { mlflowServer } from './mlflow.tools.js';

export interface Call {
  /** Such as `runs/create`. */
  endpoint: string;
  /** The path, the query and the body. */
  text: string;
  headers: http.IncomingHttpHeaders;
  /** Sends the request on to the real server. */
  forward: (headers?: http.OutgoingHttpHeaders) => Promise<Answer>;
}

type Answer = { status: number; body: string } | 'reset' | 'silence';
type Rule = (call: Call) => Answer | undefined | Promise<Answer | undefined>;

/** Stands before the real MLflow server, under a path prefix as an ingress would. Calls that no rule answers pass. */
export async function startMlflowProxy(tls?: https.ServerOptions) {
  const calls: Call[] = [];
  const rules = new Set<Rule>();

  async function answer(request: http.IncomingMessage): Promise<Answer> {
    const body = await text(request);
    const path = /^\/mlflow(\/api\/.*)/.exec(request.url!)?.[1];
    if (!path) return { status: 404, body: '<html>Not Found</html>' };
    const call: Call = {
      endpoint: path.replace('/api/2.0/mlflow/', '').split('?')[0]!,
      text: `${path} ${body}`,
      headers: request.headers,
      async forward(headers) {
        const options = { method: request.method, headers: { ...request.headers, ...headers }, agent: false };
        const [response] = await once(http.request(mlflowServer.url + path, options).end(body), 'response');
        return { status: response.statusCode, body: await text(response) };
      },
    };
    calls.push(call);
    for (const rule of rules) {
      const ruled = await rule(call);
      if (ruled) return ruled;
    }
    return call.forward();
  }

  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('request', (request: http.IncomingMessage, response: http.ServerResponse) => {
    answer(request).then(
      (reply) => {
        if (reply === 'reset') response.destroy();
        else if (reply !== 'silence') response.writeHead(reply.status).end(reply.body);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}/mlflow`,
    calls,
    /** Applies a rule to the calls that mention any of `words`, until the returned function is called. */
    intercept(words: string[], rule: Rule) {
      const narrowed: Rule = (call) => (words.some((word) => call.text.includes(word)) ? rule(call) : undefined);
      rules.add(narrowed);
      return () => void rules.delete(narrowed);
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
}
