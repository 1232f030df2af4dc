import type { Experiment, MlflowClient, MlflowRun, Values } from './client.js';
import { TrackingProblem } from './problem.js';

/** The tag by which an MLflow run is found again. */
export const UID_TAG = 'projectrun.dev/uid';

export interface Link {
  runId: string;
  experimentId: string;
}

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

/** A request that timed out can still create a run, after the search that should have found it. */
export async function deleteDuplicates(client: MlflowClient, link: Link, identity: Identity): Promise<void> {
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
