import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { credentials } from '../harness/credentials.js';
import { type Call, type Matcher, parseCall } from './call.js';

/** One request in the hands of a fault. A fault that neither answers nor cuts leaves the client waiting. */
export interface Exchange {
  call: Call;
  response: ServerResponse;
  /** Sends the request to the real server, with other query parameters if given. */
  forward: (query?: Record<string, string>) => Promise<IncomingMessage>;
  relay: (reply: IncomingMessage) => void;
}

export type Fault = (exchange: Exchange) => unknown;

interface Rule {
  matches: Matcher;
  fault: Fault;
  remaining: number;
  spent: () => void;
}

export const pass = async ({ forward, relay }: Exchange) => relay(await forward());

/** Stands between a client and a real API server, and does to chosen requests what networks and servers do. */
export class FaultProxy {
  /** Every request that arrived, in order. */
  readonly calls: Call[] = [];
  private rules: Rule[] = [];
  private readonly watches = new Set<{ call: Call; reply: IncomingMessage; response: ServerResponse }>();
  private readonly agent;
  private readonly server;

  private constructor(private readonly upstream: string) {
    // With the API server's own key pair, clients verify the proxy as they would the server.
    const { ca, keyFile } = credentials();
    this.agent = new Agent({ ca, keepAlive: true });
    this.server = createServer({ cert: ca, key: readFileSync(keyFile), keepAliveTimeout: 0 }, (incoming, response) => {
      this.serve(incoming, response).catch(() => response.destroy());
    });
  }

  static async start({ url = credentials().server } = {}) {
    const proxy = new FaultProxy(url);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get url() {
    return `https://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Applies a fault to the next `times` matching requests, and resolves when it has been applied to the last. */
  inject(matches: Matcher, fault: Fault, times = 1) {
    return new Promise<void>((spent) => this.rules.push({ matches, fault, remaining: times, spent }));
  }

  /** Applies a fault to every matching request, until the function that it returns is called. */
  always(matches: Matcher, fault: Fault) {
    const rule = { matches, fault, remaining: Infinity, spent: () => undefined };
    this.rules.push(rule);
    return () => {
      rule.remaining = 0;
    };
  }

  /** Resets the connections of open watches, and says how many there were. */
  cutWatches(resource?: string) {
    const watches = this.openWatches(resource);
    for (const { response } of watches) response.destroy();
    return watches.length;
  }

  /** Keeps open watches connected but silent. The function that it returns delivers what was held back. */
  stallWatches(resource?: string) {
    const watches = this.openWatches(resource);
    for (const { reply, response } of watches) reply.unpipe(response);
    return () => {
      for (const { reply, response } of watches) reply.pipe(response);
    };
  }

  openWatches(resource?: string) {
    return [...this.watches].filter(({ call }) => resource === undefined || call.resource === resource);
  }

  close() {
    this.server.close().closeAllConnections();
    this.agent.destroy();
  }

  private async serve(incoming: IncomingMessage, response: ServerResponse) {
    const call = parseCall(incoming.method!, incoming.url!, incoming.headers.authorization, await text(incoming));
    this.calls.push(call);
    this.rules = this.rules.filter(({ remaining }) => remaining > 0);
    const rule = this.rules.find(({ matches }) => matches(call));
    const last = rule && --rule.remaining === 0;
    try {
      await (rule?.fault ?? pass)({
        call,
        response,
        forward: (query) => this.forward(incoming, call, query),
        relay: (reply) => this.relay(call, reply, response),
      });
    } finally {
      if (last) rule.spent();
    }
  }

  private forward({ method, url, headers }: IncomingMessage, call: Call, query: Record<string, string> = {}) {
    const target = new URL(this.upstream + url!);
    for (const [name, value] of Object.entries(query)) target.searchParams.set(name, value);
    return new Promise<IncomingMessage>((resolve, reject) => {
      request(target, { method, headers, agent: this.agent }, resolve).on('error', reject).end(call.body);
    });
  }

  private relay(call: Call, reply: IncomingMessage, response: ServerResponse) {
    if (response.destroyed) {
      reply.destroy();
      return;
    }
    const open = { call, reply, response };
    if (call.verb === 'watch' && reply.statusCode === 200) this.watches.add(open);
    response.on('close', () => {
      this.watches.delete(open);
      if (!reply.complete) reply.destroy();
    });
    response.writeHead(reply.statusCode!, reply.headers);
    if (call.verb === 'watch') response.flushHeaders();
    reply.on('error', () => response.destroy()).pipe(response);
  }
}
