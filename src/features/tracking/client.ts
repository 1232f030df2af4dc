import { readFile } from 'node:fs/promises';
import { HttpClient, type TlsOptions } from '../../kube/http.js';
import { problemWithConnection, problemWithReply, TrackingProblem, type Reply } from './problem.js';
import type { MlflowConnection } from './settings.js';

export type MlflowStatus = 'SCHEDULED' | 'RUNNING' | 'FINISHED' | 'FAILED' | 'KILLED';

/** Always strings: MLflow accepts a number as a value, and loses it. */
export type Values = Record<string, string>;

export interface Experiment {
  experiment_id: string;
  name: string;
  lifecycle_stage: 'active' | 'deleted';
}

export interface MlflowRun {
  info: { run_id: string; start_time?: number | string; lifecycle_stage: 'active' | 'deleted' };
  data?: { metrics?: unknown[]; params?: { key: string }[] };
}

const BATCH_SIZE = 100;

/** The few calls of MLflow's REST API that tracking needs. */
export class MlflowClient {
  constructor(private readonly transport: Transport) {}

  isWaiting(): boolean {
    return this.transport.isWaiting();
  }

  async experimentById(id: string): Promise<Experiment | undefined> {
    return (await this.find<{ experiment: Experiment }>('experiments/get', { experiment_id: id }))?.experiment;
  }

  async experimentByName(name: string): Promise<Experiment | undefined> {
    const query = { experiment_name: name };
    return (await this.find<{ experiment: Experiment }>('experiments/get-by-name', query))?.experiment;
  }

  /** Succeeds too when someone else has just made it. */
  async createExperiment(name: string): Promise<void> {
    await this.transport.post('experiments/create', { name }).catch(ignoring('RESOURCE_ALREADY_EXISTS'));
  }

  async run(runId: string): Promise<MlflowRun | undefined> {
    return (await this.find<{ run: MlflowRun }>('runs/get', { run_id: runId }))?.run;
  }

  /** The filter language has no escapes, so neither argument may come from a user. */
  async runsTagged(experimentId: string, key: string, value: string): Promise<MlflowRun[]> {
    const search = { experiment_ids: [experimentId], filter: `tags.\`${key}\` = '${value}'`, run_view_type: 'ALL' };
    return (await this.transport.post<{ runs?: MlflowRun[] }>('runs/search', search)).runs ?? [];
  }

  async createRun(experimentId: string, startTime: number, tags: Values): Promise<string> {
    const body = {
      experiment_id: experimentId,
      start_time: startTime,
      user_id: tags['mlflow.user'],
      tags: pairs(tags),
    };
    return (await this.transport.post<{ run: MlflowRun }>('runs/create', body)).run.info.run_id;
  }

  async log(runId: string, values: { params: Values; tags: Values }): Promise<void> {
    const params = pairs(values.params);
    const tags = pairs(values.tags);
    while (params.length + tags.length > 0) {
      const batch = { run_id: runId, params: params.splice(0, BATCH_SIZE), tags: tags.splice(0, BATCH_SIZE) };
      await this.transport.post('runs/log-batch', batch);
    }
  }

  async setStatus(runId: string, status: MlflowStatus, endTime?: number): Promise<void> {
    await this.transport.post('runs/update', { run_id: runId, status, end_time: endTime });
  }

  async deleteRun(runId: string): Promise<void> {
    await this.transport.post('runs/delete', { run_id: runId });
  }

  private find<T>(path: string, query: Values): Promise<T | undefined> {
    return this.transport.get<T>(path, query).catch(ignoring('RESOURCE_DOES_NOT_EXIST'));
  }
}

function pairs(values: Values): { key: string; value: string }[] {
  return Object.entries(values).map(([key, value]) => ({ key, value }));
}

function ignoring(code: string): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof TrackingProblem && error.code === code) return undefined;
    throw error;
  };
}

/** MLflow closes a connection that has been idle for 5 s. Closing it first avoids sending into one as it closes. */
const IDLE_MS = 2000;
/** After a timeout, requests fail at once for this long, so that a thousand runs do not each wait for their own. */
const SILENCE_MS = 2000;

/** JSON requests to MLflow's REST API. What goes wrong with one is thrown as a `TrackingProblem`. */
export class Transport {
  private readonly http: HttpClient;
  private readonly timeouts = new Set<AbortSignal>();
  private silentUntil = 0;

  constructor(
    private readonly connection: MlflowConnection,
    private readonly isLeading: () => boolean,
  ) {
    this.http = new HttpClient(connection.url, { idleMs: IDLE_MS });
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
      if (!timeout.aborted) throw problemWithConnection(url, error);
      this.silentUntil = performance.now() + SILENCE_MS;
      throw this.silence();
    });
    if (reply.status !== 200 || reply.json === undefined) throw problemWithReply(url, reply);
    return reply.json as T;
  }

  private async send(path: string, body: string | undefined, signal: AbortSignal): Promise<Reply> {
    this.http.useTls(await this.tlsOptions());
    const { statusCode, text } = await this.http.send({
      method: body === undefined ? 'GET' : 'POST',
      path: `/api/2.0/mlflow/${path}`,
      headers: { 'content-type': 'application/json', authorization: this.connection.authorization },
      body,
      timeoutMs: 0,
      signal,
    });
    return { status: statusCode, text, json: parseJson(text) };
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
