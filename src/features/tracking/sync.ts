import type { Experiment, Link, MlflowClient, MlflowRun, MlflowStatus, Values } from './client.js';
import { lacksOnlyValues, TrackingProblem } from './problem.js';

/** The tag by which an MLflow run is found again. */
export const UID_TAG = 'projectrun.dev/uid';

/** What marks an MLflow run as the one made for a ProjectRun. */
export interface Identity {
  uid: string;
  startTime: number;
}

export interface NewRun extends Identity {
  experiment: { id: string } | { name: string };
  tags: Values;
}

/** `runs/create` has no idempotency key, so look first for what a crash or a lost reply left behind. */
export async function findOrCreateRun(client: MlflowClient, run: NewRun): Promise<Link> {
  const experimentId = await activeExperimentId(client, run.experiment);
  const [found] = await runsMadeFor(client, experimentId, run);
  const runId = found?.info.run_id ?? (await client.createRun(experimentId, run.startTime, run.tags));
  return { runId, experimentId };
}

/** Takes a run that exists. Of the `defaults`, it gets only the tags that it lacks. */
export async function adoptRun(client: MlflowClient, runId: string, defaults: Values, tags: Values): Promise<Link> {
  const { info, data } = (await client.run(runId)) ?? {};
  if (info?.lifecycle_stage !== 'active') {
    const [what, remedy] = info ? ['has deleted the', 'restore it, or '] : ['has no', ''];
    throw new TrackingProblem(
      'RunNotFound',
      `MLflow ${what} run ${JSON.stringify(runId)}: ${remedy}create a run with another tracking.runId`,
    );
  }
  const lacking = Object.entries(defaults).filter(([name]) => !data?.tags?.some(({ key }) => key === name));
  await client.log(info.run_id, { params: {}, tags: { ...Object.fromEntries(lacking), ...tags } });
  return { runId: info.run_id, experimentId: info.experiment_id };
}

/** A request that timed out can still create a run, after the search that should have found it. */
async function deleteDuplicates(client: MlflowClient, link: Link, identity: Identity): Promise<void> {
  for (const { info, data } of await runsMadeFor(client, link.experimentId, identity)) {
    if (info.run_id === link.runId || data?.metrics?.length) continue;
    await client.deleteRun(info.run_id).catch((error: unknown) => {
      // An account may be allowed to edit runs but not to delete them; that must not keep its own run from being recorded.
      if (!(error instanceof TrackingProblem && error.reason === 'Forbidden')) throw error;
    });
  }
}

/** The start time tells our runs from one that a user made with a copy of our tags. */
async function runsMadeFor(client: MlflowClient, experimentId: string, identity: Identity): Promise<MlflowRun[]> {
  const tagged = await client.runsTagged(experimentId, UID_TAG, identity.uid);
  return tagged.filter(
    ({ info }) => info.lifecycle_stage === 'active' && Number(info.start_time) === identity.startTime,
  );
}

async function activeExperimentId(client: MlflowClient, wanted: NewRun['experiment']): Promise<string> {
  const experiment = 'id' in wanted ? await client.experimentById(wanted.id) : await named(client, wanted.name);
  if (experiment === undefined) {
    throw new TrackingProblem(
      'ExperimentNotFound',
      `MLflow has no experiment ${JSON.stringify('id' in wanted ? wanted.id : wanted.name)}: create a run that names an existing one`,
    );
  }
  if (experiment.lifecycle_stage === 'deleted') {
    throw new TrackingProblem(
      'ExperimentDeleted',
      `the MLflow experiment ${JSON.stringify(experiment.name)} is deleted: restore it (mlflow experiments restore -x ${experiment.experiment_id}), or create a run that names another`,
    );
  }
  return experiment.experiment_id;
}

async function named(client: MlflowClient, name: string): Promise<Experiment | undefined> {
  const existing = await client.experimentByName(name);
  if (existing) return existing;
  await client.createExperiment(name);
  return client.experimentByName(name);
}

/** The part of an MLflow run that follows the ProjectRun. */
export interface MlflowRunState {
  status: MlflowStatus;
  endTime?: number;
  /** Each is logged unless the run has a parameter of that name. */
  params: Values;
  /** They are logged at `endTime`, so that a second try adds no value. */
  metrics?: Record<string, number>;
  tags: Values;
}

/** Safe to repeat. `link` must be the one stored in status, since every other run made for the identity is deleted. */
export async function updateRun(
  client: MlflowClient,
  link: Link,
  identity: Identity,
  state: MlflowRunState,
): Promise<void> {
  try {
    await deleteDuplicates(client, link, identity);
    const refusal = await logValues(client, link.runId, state);
    if (state.metrics) await client.logMetrics(link.runId, state.metrics, state.endTime ?? identity.startTime);
    // Last, so that whoever sees the ending in MLflow also sees its reason.
    await client.setStatus(link.runId, state.status, state.endTime);
    if (refusal) throw new TrackingProblem('ValuesRefused', `parameters or tags are missing: ${refusal.message}`);
  } catch (error) {
    const refused = error instanceof TrackingProblem && (error.reason === 'Refused' || lacksOnlyValues(error));
    if (!refused || (await client.run(link.runId))?.info.lifecycle_stage === 'active') throw error;
    throw new TrackingProblem(
      'RunDeleted',
      `the MLflow run ${link.runId} or its experiment was deleted in MLflow, which accepts no more changes to it`,
    );
  }
}

/** Returns a refusal, which must not keep the run's status from being written. */
async function logValues(
  client: MlflowClient,
  runId: string,
  state: MlflowRunState,
): Promise<TrackingProblem | undefined> {
  const refusalOf = async (params: Values, tags: Values): Promise<TrackingProblem | undefined> => {
    try {
      await client.log(runId, { params: await unlogged(client, runId, params), tags });
      return undefined;
    } catch (error) {
      if (error instanceof TrackingProblem && error.isRefusal) return error;
      throw error;
    }
  };
  if (!(await refusalOf(state.params, state.tags))) return undefined;
  // A batch is refused whole, and a bad parameter need not cost the tags that say why the run ended.
  const ofParams = await refusalOf(state.params, {});
  const ofTags = await refusalOf({}, state.tags);
  return ofParams ?? ofTags;
}

async function unlogged(client: MlflowClient, runId: string, params: Values): Promise<Values> {
  if (Object.keys(params).length === 0) return params;
  const logged = new Set((await client.run(runId))?.data?.params?.map(({ key }) => key));
  return Object.fromEntries(Object.entries(params).filter(([key]) => !logged.has(key)));
}
