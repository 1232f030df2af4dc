import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { text as readText } from 'node:stream/consumers';
import { problemWithConnection, problemWithReply, TrackingProblem, type Reply } from './problem.js';
import type { Connection } from './settings.js';

// MLflow closes a connection that has been idle for 5 s. Letting go first avoids sending into one as it closes.
const IDLE_MS = 2000;
// After a timeout, requests fail at once for this long, so that a thousand runs do not each wait their turn to learn it.
const SILENCE_MS = 2000;

/** JSON requests to MLflow's REST API. What goes wrong with one is thrown as a `TrackingProblem`. */
export class Transport {
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;
  private readonly timeouts = new Set<AbortSignal>();
  private silentUntil = 0;

  constructor(
    private readonly connection: Connection,
    private readonly isLeading: () => boolean,
  ) {
    this.protocol = connection.url.startsWith('https:') ? https : http;
    this.agent = new this.protocol.Agent({ keepAlive: true, timeout: IDLE_MS });
  }

  /** Whether a request is under way, and within its time limit. */
  isWaiting(): boolean {
    return [...this.timeouts].some(({ aborted }) => !aborted);
  }

  get<T>(path: string, query: Record<string, string>): Promise<T> {
    return this.call(`${path}?${new URLSearchParams(query).toString()}`);
  }

  post<T>(path: string, body: object): Promise<T> {
    return this.call(path, JSON.stringify(body));
  }

  private async call<T>(path: string, body?: string): Promise<T> {
    const { url, timeoutMs } = this.connection;
    if (!this.isLeading()) throw new Error('another replica may be leading');
    if (performance.now() < this.silentUntil) throw this.silence();
    const timeout = AbortSignal.timeout(timeoutMs);
    this.timeouts.add(timeout);
    const sent = this.send(path, body, timeout).finally(() => this.timeouts.delete(timeout));
    const reply = await sent.catch((error: unknown) => {
      if (!timeout.aborted) throw problemWithConnection(url, error as NodeJS.ErrnoException);
      this.silentUntil = performance.now() + SILENCE_MS;
      throw this.silence();
    });
    if (reply.status !== 200 || reply.json === undefined) throw problemWithReply(url, reply);
    return reply.json as T;
  }

  private async send(path: string, body: string | undefined, signal: AbortSignal): Promise<Reply> {
    const { url, authorization } = this.connection;
    const tls = await this.tlsOptions();
    const request = this.protocol.request(`${url}/api/2.0/mlflow/${path}`, {
      ...tls,
      agent: this.agent,
      signal,
      method: body === undefined ? 'GET' : 'POST',
      headers: { 'content-type': 'application/json', ...(authorization && { authorization }) },
    });
    // An error after the reply has begun also fails the read below; unheard here, it would end the process.
    request.on('error', () => undefined).end(body);
    const [response] = (await once(request, 'response')) as [http.IncomingMessage];
    const text = await readText(response);
    return { status: response.statusCode ?? 0, text, json: parseJson(text) };
  }

  /** Read for each request, so that renewed certificates need no restart. */
  private async tlsOptions(): Promise<https.RequestOptions> {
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
