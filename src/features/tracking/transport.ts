import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { HttpClient, type HttpRequest, type TlsOptions } from '../../kube/http.js';
import { problemWithConnection, problemWithReply, TrackingProblem, type Reply } from './problem.js';
import type { MlflowConnection } from './settings.js';

/** MLflow closes a connection that has been idle for 5 s. Closing it first avoids sending into one as it closes. */
const IDLE_MS = 2000;
/** After a timeout, requests fail at once for this long, so that a thousand runs do not each wait for their own. */
const SILENCE_MS = 2000;

type Call = Pick<HttpRequest, 'method' | 'path' | 'body' | 'stream'>;

/** Requests to MLflow's REST API. What goes wrong with one is thrown as a `TrackingProblem`. */
export class Transport {
  private readonly http: HttpClient;
  private readonly timeouts = new Set<AbortSignal>();
  private silentUntil = 0;

  constructor(
    readonly connection: MlflowConnection,
    private readonly isLeading: () => boolean,
  ) {
    this.http = new HttpClient(connection.url, { idleMs: IDLE_MS });
  }

  /** Whether a request is under way, and within its time limit. */
  isWaiting(): boolean {
    return [...this.timeouts].some(({ aborted }) => !aborted);
  }

  get<T>(path: string, query: Record<string, string>): Promise<T> {
    return this.json('GET', `mlflow/${path}?${new URLSearchParams(query).toString()}`);
  }

  post<T>(path: string, body: object): Promise<T> {
    return this.json('POST', `mlflow/${path}`, JSON.stringify(body));
  }

  /** `path` follows `/api/2.0/`. */
  async json<T>(method: string, path: string, body?: string | Buffer): Promise<T> {
    const reply = await this.call({ method, path, body });
    if (reply.json === undefined) throw problemWithReply(this.connection.url, reply);
    return reply.json as T;
  }

  async download(path: string): Promise<Buffer> {
    return (await this.call({ method: 'GET', path, stream: true })).bytes ?? Buffer.alloc(0);
  }

  private async call(call: Call): Promise<Reply & { bytes?: Buffer }> {
    const { url, timeoutMs } = this.connection;
    if (!this.isLeading()) throw new Error('another replica may be leading');
    if (performance.now() < this.silentUntil) throw this.silence();
    const timeout = AbortSignal.timeout(timeoutMs);
    this.timeouts.add(timeout);
    const sent = this.send(call, timeout).finally(() => this.timeouts.delete(timeout));
    const reply = await sent.catch((error: unknown) => {
      if (!timeout.aborted) throw problemWithConnection(url, error);
      this.silentUntil = performance.now() + SILENCE_MS;
      throw this.silence();
    });
    if (reply.status !== 200) throw problemWithReply(url, reply);
    return reply;
  }

  private async send(call: Call, signal: AbortSignal): Promise<Reply & { bytes?: Buffer }> {
    this.http.useTls(await this.tlsOptions());
    const type = Buffer.isBuffer(call.body) ? 'application/octet-stream' : 'application/json';
    const { statusCode, text, stream } = await this.http.send({
      ...call,
      path: `/api/2.0/${call.path}`,
      headers: { 'content-type': type, authorization: this.connection.authorization },
      timeoutMs: 0,
      signal,
    });
    return { status: statusCode, text, json: parseJson(text), bytes: stream && (await buffer(stream)) };
  }

  /** Read for each request, so that renewed certificates need no restart. */
  private async tlsOptions(): Promise<TlsOptions> {
    const { insecure, serverCertPath, clientCertPath } = this.connection;
    const ca = serverCertPath && (await readFile(serverCertPath));
    const identity = clientCertPath && (await readFile(clientCertPath));
    return { rejectUnauthorized: !insecure, ca, cert: identity, key: identity };
  }

  private silence(): TrackingProblem {
    const { url, timeoutMs } = this.connection;
    return new TrackingProblem(
      'Unreachable',
      `MLflow at ${url} did not answer within ${timeoutMs / 1000}s: check the server and the network policies on the way`,
    );
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
