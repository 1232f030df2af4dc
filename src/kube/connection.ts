import http from 'node:http';
import https from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node';
import { ConnectionError, KubeconfigError, messageOf } from './errors.js';
import { loadKubeconfig, type KubeconfigChoice } from './kubeconfig.js';

const CREDENTIALS_REFRESH_MS = 30_000;

export interface Request {
  method: string;
  path: string;
  body?: string;
  contentType?: string;
  /** Longest silence, before the answer and during it. 0 is no limit. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Called at the last moment before sending; it may throw to withhold the request. */
  guard?: () => void;
}

interface Pool {
  identity: string;
  agent: http.Agent;
  secureContext: SecureContext;
}

/** Kept connections to one API server, with credentials that are refreshed. */
export class Connection {
  config: KubeConfig;
  private options?: Promise<https.RequestOptions>;
  private optionsExpire = 0;
  private pool?: Pool;

  constructor(private readonly choice: KubeconfigChoice) {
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
    this.options = undefined;
  }

  async send({ method, path, body, contentType, timeoutMs, signal, guard }: Request): Promise<http.IncomingMessage> {
    const base = await this.requestOptions();
    // Node gives the body of a DELETE no length by itself, and the server would delete without reading the options.
    const content = body && { 'content-type': contentType, 'content-length': Buffer.byteLength(body) };
    const headers = { ...(base.headers as http.OutgoingHttpHeaders), ...content };
    const options = { ...base, method, path: `${base.path ?? ''}${path}`, headers, signal, timeout: timeoutMs };
    guard?.();
    return new Promise((resolve, reject) => {
      let response: http.IncomingMessage | undefined;
      const request = (base.protocol === 'http:' ? http : https).request(options, (answer) =>
        resolve((response = answer)),
      );
      request.on('timeout', () => {
        (response ?? request).destroy(new ConnectionError(`no answer within ${timeoutMs / 1000} s`));
      });
      request.on('error', (error: NodeJS.ErrnoException) => {
        reject(new ConnectionError(`cannot reach ${this.server}: ${error.message || error.code}`, { cause: error }));
      });
      request.end(body);
    });
  }

  private requestOptions(): Promise<https.RequestOptions> {
    if (this.options && performance.now() < this.optionsExpire) return this.options;
    this.optionsExpire = performance.now() + CREDENTIALS_REFRESH_MS;
    return (this.options = this.authenticate().catch((error: unknown) => {
      this.options = undefined;
      throw new KubeconfigError(`cannot get credentials for ${this.server}: ${messageOf(error)}`);
    }));
  }

  private async authenticate(): Promise<https.RequestOptions> {
    const applied: https.RequestOptions = { headers: { accept: 'application/json, */*', 'user-agent': 'projectrun' } };
    await this.config.applyToHTTPSOptions(applied);
    const { protocol, hostname, port, pathname } = new URL(this.server);
    const host = hostname.replace(/^\[|\]$/g, '');
    const { headers, auth, rejectUnauthorized, servername } = applied;
    const path = pathname.replace(/\/$/, '');
    return { protocol, host, port, path, headers, auth, rejectUnauthorized, servername, ...this.keptPool(applied) };
  }

  /** The library makes a new agent at each call. Keep the first until the TLS identity changes. */
  private keptPool({ agent, ca, cert, key }: https.RequestOptions): Omit<Pool, 'identity'> {
    const identity = [ca, cert, key].map((part) => (part as Buffer | undefined)?.toString()).join();
    if (this.pool?.identity !== identity) {
      // As options, the certificates would be parsed for each connection, and joined into a key for each request.
      const { noDelay, path } = (agent as https.Agent).options as { noDelay?: boolean; path?: null };
      const kept = Object.assign(agent as https.Agent, {
        keepAlive: true,
        options: { noDelay, path, keepAlive: true },
      });
      this.pool = { identity, agent: kept, secureContext: createSecureContext({ ca, cert, key }) };
    }
    return { agent: this.pool.agent, secureContext: this.pool.secureContext };
  }
}
