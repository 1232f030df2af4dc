import type { MlflowClient, MlflowStatus, Values } from './client.js';
import { deleteDuplicates, type Identity, type Link } from './link.js';
import { TrackingProblem } from './problem.js';

/** The part of an MLflow run that follows the ProjectRun. */
export interface RunState {
  status: MlflowStatus;
  endTime?: number;
  params: Values;
  tags: Values;
}

/** Safe to repeat. `link` must be the one stored in status, since every other run made for the identity is deleted. */
export async function updateRun(client: MlflowClient, link: Link, identity: Identity, state: RunState): Promise<void> {
  try {
    await deleteDuplicates(client, link, identity);
    await client.log(link.runId, state);
    // Last, so that whoever sees the ending in MLflow also sees its reason.
    await client.setStatus(link.runId, state.status, state.endTime);
  } catch (error) {
    const refused = error instanceof TrackingProblem && error.reason === 'Refused';
    if (!refused || (await client.run(link.runId))?.info.lifecycle_stage === 'active') throw error;
    throw new TrackingProblem(
      'RunDeleted',
      `the MLflow run ${link.runId} or its experiment was deleted in MLflow, which accepts no more changes to it`,
    );
  }
}
