import { condition } from '../harness/builders.js';
import type { Namespace } from '../harness/namespace.js';
import { mlflowServer } from './mlflow.tools.js';

/** Calls the real server directly, past any proxy, and without the product's client. */
export async function mlflow(path: string, body?: object): Promise<any> {
  const response = await fetch(`${mlflowServer.url}/api/2.0/mlflow/${path}`, {
    method: body ? 'POST' : 'GET',
    // A kept connection could be closed by the server just as the next request is sent.
    headers: { 'content-type': 'application/json', connection: 'close' },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`MLflow answered ${path} with ${response.status}: ${await response.text()}`);
  return response.json();
}

function flatten({ info, data }: any) {
  const byKey = (pairs: any[] = []) => Object.fromEntries(pairs.map(({ key, value }) => [key, value]));
  return { ...info, params: byKey(data.params), tags: byKey(data.tags), metrics: byKey(data.metrics) };
}

export async function mlflowRun(runId: string) {
  return flatten((await mlflow(`runs/get?run_id=${runId}`)).run);
}

export async function experimentId(name: string): Promise<string> {
  const query = new URLSearchParams({ experiment_name: name });
  return (await mlflow(`experiments/get-by-name?${query}`)).experiment.experiment_id;
}

/** Deleted runs too. */
export async function mlflowRunsIn(experiment: string, filter?: string): Promise<any[]> {
  const { runs = [] } = await mlflow('runs/search', { experiment_ids: [experiment], filter, run_view_type: 'ALL' });
  return runs.map(flatten);
}

/** Every MLflow run that was ever made for a ProjectRun. */
export function mlflowRunsOf(run: any) {
  return mlflowRunsIn(run.status.tracking.experimentId, `tags.\`projectrun.dev/uid\` = '${run.metadata.uid}'`);
}

/** Waits until a run is in a phase and MLflow knows it, then gives the run and what MLflow has. */
export async function trackedIn(namespace: Namespace, name: string, phase: string) {
  await namespace.waitForRun(name, phase);
  const run = await namespace.waitForRun(name, (each) => condition(each, 'Tracked')?.status === 'True');
  return { run, record: await mlflowRun(run.status.tracking.runId) };
}

export const untrackedFor = (reason: string) => (run: any) => {
  const tracked = condition(run, 'Tracked');
  return tracked?.status === 'False' && tracked.reason === reason;
};

export const hasNoFinalizer = (run: any) => !run.metadata.finalizers?.length;

/** The variables of a pod's main container, by name. */
export const variablesOf = (pod: any) =>
  Object.fromEntries((pod.spec.containers[0].env ?? []).map(({ name, value }: any) => [name, value]));
