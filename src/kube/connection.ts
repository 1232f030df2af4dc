import type { IncomingMessage } from 'node:http';
import type { Agent, RequestOptions } from 'node:https';
import { createSecureContext, type ConnectionOptions } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node';
import { KubeconfigError, messageOf } from './errors.js';
import { open, readWhole, type Answer, type Request, type Target } from './http.js';
import { loadKubeconfig, type KubeconfigChoice } from './kubeconfig.js';
import type { RequestPool } from './request-pool.js';

const CREDENTIALS_REFRESH_MS = 30_000;

interface Kept {
  identity: string;
  tls: Pick<ConnectionOptions, 'secureContext' | 'rejectUnauthorized' | 'servername'>;
  agent: Agent;
  pool?: RequestPool;
}

/** Kept connections to one API server, with credentials that are refreshed. */
export class Connection {
  config: KubeConfig;
  private current?: Promise<Target>;
  private expires = 0;
  private kept?: Kept;

  /** `makePool` is for a process that sends many requests. Others are spared the time and memory of loading one. */
  constructor(
    private readonly choice: KubeconfigChoice,
    private readonly makePool?: (server: string, tls: ConnectionOptions) => RequestPool,
  ) {
    this.config = loadKubeconfig(choice);
  }

  get server(): string {
    return this.config.getCurrentCluster()?.server ?? '';
  }

  /** The context's namespace, or the pod's own. */
  get namespace(): string {
    return this.config.getContextObject(this.config.currentContext)?.namespace ?? 'default';
  }

  /** Reads the credentials again, since a rotated token is otherwise noticed only after a minute. */
  reload(): void {
    const config = loadKubeconfig({ ...this.choice, context: this.config.currentContext });
    if (config.getCurrentCluster()?.server === this.server) this.config = config;
    this.current = undefined;
  }

  /** For a response that is read as it comes. */
  async open(request: Request): Promise<IncomingMessage> {
    return open(await this.target(), request);
  }

  async exchange(request: Request): Promise<Answer> {
    const target = await this.target();
    return this.kept?.pool?.exchange(target, request) ?? readWhole(await open(target, request), request.maxBytes);
  }

  private target(): Promise<Target> {
    if (this.current && performance.now() < this.expires) return this.current;
    this.expires = performance.now() + CREDENTIALS_REFRESH_MS;
    return (this.current = this.authenticate().catch((error: unknown) => {
      this.current = undefined;
      throw new KubeconfigError(`cannot get credentials for ${this.server}: ${messageOf(error)}`);
    }));
  }

  private async authenticate(): Promise<Target> {
    const headers: Record<string, string> = { accept: 'application/json, */*', 'user-agent': 'projectrun' };
    const applied: RequestOptions = { headers };
    await this.config.applyToHTTPSOptions(applied);
    if (applied.auth && !headers.Authorization)
      headers.Authorization = `Basic ${Buffer.from(applied.auth).toString('base64')}`;
    const { server } = this;
    const { protocol, hostname, port, pathname } = new URL(server);
    const host = hostname.replace(/^\[|\]$/g, '');
    const { agent, tls } = this.keep(applied);
    return { server, options: { protocol, host, port, path: pathname.replace(/\/$/, ''), headers, agent, ...tls } };
  }

  /** The library makes a new agent at each call. Keep the first until the TLS identity changes. */
  private keep({ agent, ca, cert, key, rejectUnauthorized, servername }: RequestOptions): Kept {
    const identity = [ca, cert, key, rejectUnauthorized, servername].map(String).join();
    if (this.kept?.identity === identity) return this.kept;
    // As options, the certificates would be parsed for each connection, and joined into a key for each request.
    const tls = { secureContext: createSecureContext({ ca, cert, key }), rejectUnauthorized, servername };
    const { noDelay, path } = (agent as Agent).options as { noDelay?: boolean; path?: null };
    const kept = Object.assign(agent as Agent, { keepAlive: true, options: { noDelay, path, keepAlive: true } });
    // Only the library's agent knows the way through a proxy.
    const pool = this.config.getCurrentCluster()?.proxyUrl ? undefined : this.makePool?.(this.server, tls);
    return (this.kept = { identity, tls, agent: kept, pool });
  }
}
