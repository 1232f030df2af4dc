import { TrackingProblem } from './problem.js';
import type { Transport } from './transport.js';

export type MlflowStatus = 'SCHEDULED' | 'RUNNING' | 'FINISHED' | 'FAILED' | 'KILLED';

/** Always strings: MLflow accepts a number as a value, and loses it. */
export type Values = Record<string, string>;

export interface Experiment {
  experiment_id: string;
  name: string;
  lifecycle_stage: 'active' | 'deleted';
}

export interface MlflowRun {
  info: {
    run_id: string;
    experiment_id: string;
    artifact_uri?: string;
    start_time?: number | string;
    lifecycle_stage: 'active' | 'deleted';
  };
  data?: { metrics?: MlflowMetric[]; params?: { key: string }[]; tags?: { key: string }[] };
}

/** Numbers can come as strings, such as "NaN". */
export interface MlflowMetric {
  key: string;
  value?: number | string;
  step?: number | string;
  timestamp?: number | string;
}

export interface Link {
  runId: string;
  experimentId: string;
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

  /** With each metric's value at its highest step. The IDs are MLflow's own, so none has a quote. */
  async runsById(links: Link[]): Promise<MlflowRun[]> {
    const search = {
      // Without these it finds nothing.
      experiment_ids: [...new Set(links.map(({ experimentId }) => experimentId))],
      filter: `attributes.run_id IN (${links.map(({ runId }) => `'${runId}'`).join(', ')})`,
      run_view_type: 'ALL',
      max_results: links.length,
    };
    return (await this.transport.post<{ runs?: MlflowRun[] }>('runs/search', search)).runs ?? [];
  }

  /** A page of a metric's values, oldest first. Without a size, MLflow gives none. */
  metricHistory(
    runId: string,
    key: string,
    size: number,
    token = '',
  ): Promise<{ metrics?: MlflowMetric[]; next_page_token?: string }> {
    const query = { run_id: runId, metric_key: key, max_results: String(size), ...(token && { page_token: token }) };
    return this.transport.get('metrics/get-history', query);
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

  async logMetrics(runId: string, values: Record<string, number>, timestamp: number): Promise<void> {
    const metrics = Object.entries(values).map(([key, value]) => ({ key, value, timestamp, step: 0 }));
    await this.transport.post('runs/log-batch', { run_id: runId, metrics });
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
