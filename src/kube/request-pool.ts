import type { ConnectionOptions } from 'node:tls';
import type { Dispatcher } from 'undici';
// The package's index would bring fetch, WebSocket and mocks into memory too.
import Pool from 'undici/lib/dispatcher/pool.js';
import { AnswerTooLarge } from './errors.js';
import { cutShort, silent, unreachable, type Answer, type Request, type Target } from './http.js';

/** The API server closes a connection after 90 s without a request. */
const KEEP_IDLE_MS = 80_000;
/** As long as the most patient request. One that gives up cannot close a connection that is still being made. */
const CONNECT_MS = 60_000;

/** Kept connections for requests that are read whole. undici's callbacks take far less CPU than Node's streams. */
export class RequestPool {
  private readonly pool: Pool;

  constructor(server: string, tls: ConnectionOptions) {
    this.pool = new Pool(new URL(server).origin, {
      connect: { ...tls, keepAlive: true, keepAliveInitialDelay: 1_000, timeout: CONNECT_MS },
      keepAliveTimeout: KEEP_IDLE_MS,
      // A request has one limit of its own, which covers connecting too.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  exchange(target: Target, request: Request): Promise<Answer> {
    const { method, path, body, contentType } = request;
    const { path: prefix, headers: always } = target.options;
    const headers = body === undefined ? always : { 'content-type': contentType, ...always };
    return new Promise((resolve, reject) => {
      // Without `reset`, a DELETE with a body would close its connection.
      const options = { method, path: prefix + path, headers, body, reset: false };
      this.pool.dispatch(options, new Exchange(target, request, resolve, reject));
    });
  }
}

class Exchange implements Dispatcher.DispatchHandler {
  private readonly chunks: Buffer[] = [];
  private bytes = 0;
  private readonly timer?: NodeJS.Timeout;
  private controller?: Dispatcher.DispatchController;
  private answer?: Answer;
  private failure?: Error;

  constructor(
    private readonly target: Target,
    private readonly request: Request,
    private readonly resolve: (answer: Answer) => void,
    private readonly reject: (error: Error) => void,
  ) {
    if (request.timeoutMs > 0) this.timer = setTimeout(() => this.break(silent(request)), request.timeoutMs);
    if (request.signal?.aborted) this.onAbort();
    else request.signal?.addEventListener('abort', this.onAbort);
  }

  /** The connection stands, and the request is written next. */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    try {
      this.request.guard?.();
    } catch (error) {
      this.fail(error as Error);
    }
    if (this.failure) throw this.failure;
  }

  onResponseStart(_: unknown, statusCode: number, headers: Answer['headers'], statusMessage?: string): void {
    this.answer = { statusCode, statusMessage, headers, text: '' };
    this.timer?.refresh();
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    this.chunks.push(chunk);
    this.timer?.refresh();
    if ((this.bytes += chunk.length) <= (this.request.maxBytes ?? Infinity)) return;
    const tooLarge = new AnswerTooLarge();
    this.fail(tooLarge);
    controller.abort(tooLarge);
  }

  onResponseEnd(): void {
    this.end();
    if (this.answer) this.resolve(Object.assign(this.answer, { text: Buffer.concat(this.chunks).toString() }));
  }

  onResponseError(_: unknown, error: Error): void {
    this.fail(this.explain(error));
  }

  private readonly onAbort = (): void => this.break(this.request.signal?.reason as Error);

  private explain(error: Error): Error {
    return this.answer ? cutShort(error) : unreachable(this.target, error);
  }

  /** A request that still waits for its connection is withheld when that comes. */
  private break(cause: Error): void {
    this.fail(this.explain(cause));
    this.controller?.abort(cause);
  }

  private fail(failure: Error): void {
    this.end();
    this.reject((this.failure ??= failure));
  }

  private end(): void {
    clearTimeout(this.timer);
    this.request.signal?.removeEventListener('abort', this.onAbort);
  }
}
