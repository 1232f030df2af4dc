import type { MlflowClient, MlflowStatus, Values } from './client.js';
import { deleteDuplicates, type Identity, type Link } from './link.js';
import { lacksOnlyValues, TrackingProblem } from './problem.js';

/** The part of an MLflow run that follows the ProjectRun. */
export interface RunState {
  status: MlflowStatus;
  endTime?: number;
  /** Each is logged unless the run has a parameter of that name. */
  params: Values;
  tags: Values;
}

/** Safe to repeat. `link` must be the one stored in status, since every other run made for the identity is deleted. */
export async function updateRun(client: MlflowClient, link: Link, identity: Identity, state: RunState): Promise<void> {
  try {
    await deleteDuplicates(client, link, identity);
    const refusal = await logValues(client, link.runId, state);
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
async function logValues(client: MlflowClient, runId: string, state: RunState): Promise<TrackingProblem | undefined> {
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
