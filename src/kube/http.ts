import { setMaxListeners } from 'node:events';
import { Readable } from 'node:stream';
import { createSecureContext, type ConnectionOptions } from 'node:tls';
import type { Dispatcher } from 'undici';
// The package's index would also load fetch, WebSocket and mocks.
import Pool from 'undici/lib/dispatcher/pool.js';
import { ConnectionError, ResponseTooLarge } from './errors.js';

/** As long as the longest timeout of a request, which also covers connecting. */
const CONNECT_MS = 60_000;

export interface HttpRequest {
  method: string;
  /** Follows the client's URL. */
  path: string;
  /** A list is a repeated header. */
  headers: Record<string, string | string[] | undefined>;
  body?: string | Buffer;
  /** The longest silence, before the response and during it. 0 is no limit. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Gives the body of a successful response as a stream, on a connection that other requests never use. */
  stream?: boolean;
  /** A longer body fails the request with `ResponseTooLarge`. */
  maxBytes?: number;
  /** Called just before the request is written. If it throws, the request is not sent. */
  guard?: () => void;
}

export interface HttpResponse {
  statusCode: number;
  statusMessage?: string;
  /** A repeated header is a list. */
  headers: Partial<Record<string, string | string[]>>;
  /** The whole body, unless it is in `stream`. */
  text: string;
  stream?: Readable;
}

export type TlsOptions = Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized' | 'servername'>;

/** The connections for whole responses, or those for streams. */
interface Connections {
  dispatcher: Promise<Dispatcher>;
  closer: AbortController;
  requests: number;
}

/** Requests to one server over kept HTTP/1.1 connections. It never repeats a request, and follows no redirect. */
export class HttpClient {
  private readonly origin: string;
  private readonly prefix: string;
  private tls: ConnectionOptions = {};
  private trust: TlsOptions = {};
  private tlsIdentity?: string;
  private pools: Partial<Record<'whole' | 'stream', Connections>> = {};

  /** `idleMs` must be shorter than the time after which the server closes an idle connection. */
  constructor(
    private readonly url: string,
    private readonly options: { idleMs: number; proxyUrl?: string },
  ) {
    const { origin, pathname } = new URL(url);
    [this.origin, this.prefix] = [origin, pathname.replace(/\/$/, '')];
  }

  /** If the options have changed, later requests use new connections. */
  useTls({ ca, cert, key, rejectUnauthorized, servername }: TlsOptions): void {
    const identity = [ca, cert, key, rejectUnauthorized, servername].map(String).join();
    if (identity === this.tlsIdentity) return;
    // With a context, the certificates are parsed once and not for each connection.
    this.tls = { secureContext: createSecureContext({ ca, cert, key }), rejectUnauthorized, servername };
    this.trust = { ca, rejectUnauthorized };
    this.tlsIdentity = identity;
    this.pools = {};
  }

  /** Resolves with a response of any status. Throws `ConnectionError` when none came. */
  async send(request: HttpRequest): Promise<HttpResponse> {
    const { method, path, headers, body } = request;
    const use = request.stream ? 'stream' : 'whole';
    const pool = (this.pools[use] ??= this.connect());
    const dispatcher = await pool.dispatcher;
    // Without `reset`, a DELETE with a body would close its connection.
    const options = { origin: this.origin, method, path: this.prefix + path, headers, body, reset: false };
    return new Promise((resolve, reject) => {
      pool.requests++;
      const onEnd = (wasSent: boolean): void => {
        // A request that gave up unsent may leave a connection in the making, which would keep a command from exiting.
        // undici cannot close just that one, so all are closed, unless other requests are using them.
        if (--pool.requests > 0 || wasSent) return;
        if (this.pools[use] === pool) this.pools[use] = undefined;
        queueMicrotask(() => pool.closer.abort());
      };
      dispatcher.dispatch(options, new Exchange(this.url, request, { resolve, reject, onEnd }));
    });
  }

  private connect(): Connections {
    const { idleMs, proxyUrl } = this.options;
    const closer = new AbortController();
    setMaxListeners(0, closer.signal);
    const socket = { keepAlive: true, keepAliveInitialDelay: 1_000, timeout: CONNECT_MS, signal: closer.signal };
    const connect = { ...this.tls, ...socket };
    const toProxy = { ...socket, trust: this.trust };
    // Each request has its own timeout. HTTP/2 is off, since a shared connection that dies takes every request with it.
    const options = {
      keepAliveTimeout: idleMs,
      keepAliveMaxTimeout: idleMs,
      headersTimeout: 0,
      bodyTimeout: 0,
      allowH2: false,
    };
    const dispatcher = proxyUrl
      ? import('./proxy.js').then(({ throughProxy }) => throughProxy(proxyUrl, options, connect, toProxy))
      : Promise.resolve(new Pool(this.origin, { ...options, connect }));
    return { dispatcher, closer, requests: 0 };
  }
}

interface Callbacks {
  resolve: (response: HttpResponse) => void;
  reject: (error: Error) => void;
  onEnd: (wasSent: boolean) => void;
}

/** One request and its response. Unlike undici's `request`, a handler can refuse to send once it is connected. */
class Exchange implements Dispatcher.DispatchHandler {
  private readonly chunks: Buffer[] = [];
  private bytes = 0;
  private readonly timer?: NodeJS.Timeout;
  private controller?: Dispatcher.DispatchController;
  private response?: HttpResponse;
  private hasEnded = false;

  constructor(
    private readonly server: string,
    private readonly request: HttpRequest,
    private readonly callbacks: Callbacks,
  ) {
    if (request.timeoutMs > 0) this.timer = setTimeout(this.onSilence, request.timeoutMs);
    if (request.signal?.aborted) this.onAbort();
    else request.signal?.addEventListener('abort', this.onAbort);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    try {
      this.request.guard?.();
    } catch (error) {
      this.fail(error as Error);
    }
    if (this.hasEnded) throw new Error('the request was withdrawn');
    this.controller = controller;
  }

  onResponseStart(
    controller: Dispatcher.DispatchController,
    statusCode: number,
    headers: HttpResponse['headers'],
    statusMessage?: string,
  ): void {
    this.timer?.refresh();
    this.response = { statusCode, statusMessage, headers, text: '' };
    if (!this.request.stream || statusCode < 200 || statusCode >= 300) return;
    // An error that comes before the reader has begun is thrown when it reads.
    this.response.stream = new Readable({ read: () => controller.resume() })
      .on('error', () => undefined)
      .on('close', () => this.fail(new Error('the reader has left')));
    this.callbacks.resolve(this.response);
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    this.timer?.refresh();
    if (this.response?.stream) {
      if (!this.response.stream.push(chunk)) controller.pause();
    } else if ((this.bytes += chunk.length) > (this.request.maxBytes ?? Infinity)) this.fail(new ResponseTooLarge());
    else this.chunks.push(chunk);
  }

  onResponseEnd(): void {
    if (!this.end() || !this.response) return;
    if (this.response.stream) this.response.stream.push(null);
    else this.callbacks.resolve(Object.assign(this.response, { text: Buffer.concat(this.chunks).toString() }));
  }

  onResponseError(_: unknown, cause: NodeJS.ErrnoException): void {
    const what = this.response ? "the API server's answer was cut short" : `cannot reach ${this.server}`;
    this.fail(new ConnectionError(`${what}: ${cause.message || cause.code}`, { cause }));
  }

  private readonly onAbort = (): void => this.onResponseError(undefined, this.request.signal?.reason as Error);

  private readonly onSilence = (): void =>
    this.onResponseError(undefined, new Error(`no answer within ${this.request.timeoutMs / 1000} s`));

  private fail(error: Error): void {
    if (!this.end()) return;
    this.controller?.abort(error);
    this.response?.stream?.destroy(error);
    this.callbacks.reject(error);
  }

  /** False if it had ended already. */
  private end(): boolean {
    if (this.hasEnded) return false;
    this.hasEnded = true;
    clearTimeout(this.timer);
    this.request.signal?.removeEventListener('abort', this.onAbort);
    this.callbacks.onEnd(this.controller !== undefined);
    return true;
  }
}
