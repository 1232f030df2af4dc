import { EXPERIMENT_SERVER_ANNOTATION } from '../../api/labels.js';
import { MlflowClient } from '../../tracking/client.js';
import { baseOf, trackingSettings } from '../../tracking/settings.js';
import { Transport } from '../../tracking/transport.js';
import { CliError } from '../errors.js';
import { say } from '../follow/report.js';
import type { RunOptions } from '../run.js';
import type { Submission } from './submission.js';

const lookUpSeconds = '5';
const remedy = "give --experiment-name, or --experiment-id with an ID of the operator's server";

/**
 * `MLFLOW_EXPERIMENT_ID` is a number on the shell's server, which may not be the operator's. A name means the same on
 * both, so the run gets that. If the shell's server cannot be asked, the operator checks that it is its own.
 */
export async function checkShellExperiment(submission: Submission, options: RunOptions): Promise<void> {
  const { MLFLOW_EXPERIMENT_ID: id, MLFLOW_EXPERIMENT_NAME: givenName, MLFLOW_TRACKING_URI: uri } = process.env;
  const { tracking } = submission.spec;
  if (!id || options.experimentId !== undefined || tracking?.experimentId !== id) return;
  if (!uri) {
    say(`MLFLOW_EXPERIMENT_ID, with no MLFLOW_TRACKING_URI, is taken as experiment ${id} of the operator's server`);
    return;
  }
  const server = /^https?:/i.test(uri) && URL.canParse(uri) ? baseOf(new URL(uri)) : undefined;
  const found = server && (await nameOf(id, server));
  const name = found || givenName;
  if (name) {
    const which = found
      ? `MLFLOW_EXPERIMENT_ID ${id}`
      : `MLFLOW_EXPERIMENT_ID cannot be looked up, and MLFLOW_EXPERIMENT_NAME`;
    say(`${which} is "${name}": the run goes to the experiment of that name on the operator's server`);
    submission.spec.tracking = { ...tracking, experiment: name, experimentId: undefined };
  } else if (server && !uri.replace(/^[^/]*\/\/[^/?#]*/, '').includes('@')) {
    // A later @ would mean that part of a password has passed for the path.
    submission.annotations = { ...submission.annotations, [EXPERIMENT_SERVER_ANNOTATION]: server };
  } else {
    throw new CliError(
      `MLFLOW_EXPERIMENT_ID belongs to your MLFLOW_TRACKING_URI, which cannot be the operator's: ${remedy}`,
    );
  }
}

/** Undefined if the server cannot be asked from here. */
async function nameOf(id: string, server: string): Promise<string | undefined> {
  let experiment;
  try {
    const settings = trackingSettings({}, { ...process.env, MLFLOW_HTTP_REQUEST_TIMEOUT: lookUpSeconds });
    if (!settings) return undefined;
    experiment = await new MlflowClient(new Transport(settings.connection, () => true)).experimentById(id);
  } catch {
    return undefined;
  }
  if (!experiment) throw new CliError(`MLFLOW_EXPERIMENT_ID is ${id}, and ${server} has no such experiment: ${remedy}`);
  return experiment.name;
}
