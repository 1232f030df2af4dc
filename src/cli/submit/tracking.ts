import { EXPERIMENT_SERVER_ANNOTATION } from '../../api/labels.js';
import { PARENT_RUN_VARIABLE, type TrackingSpec } from '../../api/tracking.js';
import { MlflowClient } from '../../features/tracking/client.js';
import { baseOf, trackingSettings } from '../../features/tracking/settings.js';
import { Transport } from '../../features/tracking/transport.js';
import { CliError, say } from '../output.js';
import { userName } from '../owner.js';
import type { RunOptions, RunSettings } from '../run-flags.js';
import type { Origin } from './git.js';
import type { Submission } from './submission.js';

/**
 * Asks for tracking when the template does, or `mlflow run` would have used a server, with the tags that only the
 * submitter knows. A run's `tracking` replaces its template's whole, so the template's is carried over.
 */
export function trackingFor(
  options: RunOptions,
  origin: Origin | undefined,
  inherited: TrackingSpec | undefined,
  env = process.env,
): TrackingSpec | undefined {
  if (!wantsTracking(options)) return undefined;
  const runId = options.runId ?? inherited?.runId;
  const { experiment, experimentId } = runId === undefined ? experimentFor(options, inherited, env) : {};
  const parentRunId = options.parentRunId ?? enclosingRun(options, runId, env) ?? inherited?.parentRunId;
  const isAsked = [inherited, options.storeLogs, experiment, experimentId, runId, parentRunId].some(
    (each) => each !== undefined,
  );
  if (!isAsked && !env.MLFLOW_TRACKING_URI) {
    if (options.runName) say('warning: --run-name is ignored: name an experiment, or set MLFLOW_TRACKING_URI');
    return undefined;
  }
  return {
    ...inherited,
    experiment: experimentId === undefined ? experiment : undefined,
    experimentId,
    runId,
    parentRunId,
    logs: options.storeLogs ?? inherited?.logs,
    runName: options.runName ?? inherited?.runName,
    tags: {
      ...submittersTags(origin, env),
      ...inherited?.tags,
    },
  };
}

/** A run that exists has its place already, and a schedule outlasts the run that made it. */
function enclosingRun({ schedule }: RunOptions, runId: string | undefined, env: NodeJS.ProcessEnv): string | undefined {
  return (runId ?? schedule) === undefined ? env[PARENT_RUN_VARIABLE] || undefined : undefined;
}

function experimentFor(
  options: RunSettings,
  inherited: TrackingSpec | undefined,
  env: NodeJS.ProcessEnv,
): TrackingSpec {
  const choices = [
    { experiment: options.experimentName, experimentId: options.experimentId },
    { experiment: env.MLFLOW_EXPERIMENT_NAME || undefined, experimentId: env.MLFLOW_EXPERIMENT_ID || undefined },
    inherited,
  ];
  return choices.find((choice) => (choice?.experiment ?? choice?.experimentId) !== undefined) ?? {};
}

function wantsTracking({ tracking, storeLogs, runId, parentRunId }: RunSettings): boolean {
  const flag = (storeLogs && '--store-logs') ?? (runId && '--run-id') ?? (parentRunId && '--parent-run-id');
  if (!tracking && flag) throw new CliError(`${flag} needs tracking: leave out --no-tracking`);
  return tracking;
}

function submittersTags(origin: Origin | undefined, env: NodeJS.ProcessEnv): TrackingSpec['tags'] {
  const tags = {
    'mlflow.user': userName(env),
    'mlflow.source.name': origin?.name,
    'mlflow.source.git.commit': origin?.commit,
    'mlflow.source.git.repoURL': origin?.repoUrl,
    'mlflow.source.git.branch': origin?.branch,
    'mlflow.source.git.dirty': origin?.dirty ? 'true' : undefined,
  };
  return Object.fromEntries(Object.entries(tags).filter((tag): tag is [string, string] => tag[1] !== undefined));
}

export function annotationsFor(origin: Origin | undefined): Record<string, string> | undefined {
  if (!origin?.commit) return undefined;
  return { 'projectrun.dev/git-commit': origin.commit, ...(origin.dirty && { 'projectrun.dev/git-dirty': 'true' }) };
}

const lookUpSeconds = '5';
const remedy = "give --experiment-name, or --experiment-id with an ID of the operator's server";

/**
 * `MLFLOW_EXPERIMENT_ID` is a number on the shell's server, which may not be the operator's. A name means the same on
 * both, so the run gets that. If the shell's server cannot be asked, the operator checks that it is its own.
 */
export async function checkShellExperiment(submission: Submission, options: RunSettings): Promise<void> {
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

/** MLflow shows a run under its parent only within one experiment. */
export async function joinParentsExperiment({ spec }: Submission, { parentRunId }: RunSettings): Promise<void> {
  const { experiment: name, experimentId, runId } = spec.tracking ?? {};
  if (parentRunId === undefined || (name ?? experimentId ?? runId) !== undefined) return;
  const experiment = await askShellsServer(async (client) => {
    const parent = await client.run(parentRunId);
    return parent && client.experimentById(parent.info.experiment_id);
  });
  if (experiment?.answer) spec.tracking = { ...spec.tracking, experiment: experiment.answer.name };
  else
    say(
      `warning: MLFLOW_TRACKING_URI does not lead to run ${parentRunId}, so this one goes to the experiment Default: give the parent's --experiment-name`,
    );
}

/** Undefined if the server cannot be asked from here. */
async function askShellsServer<T>(ask: (client: MlflowClient) => Promise<T>): Promise<{ answer: T } | undefined> {
  try {
    const settings = trackingSettings({}, { ...process.env, MLFLOW_HTTP_REQUEST_TIMEOUT: lookUpSeconds });
    return settings && { answer: await ask(new MlflowClient(new Transport(settings.connection, () => true))) };
  } catch {
    return undefined;
  }
}

async function nameOf(id: string, server: string): Promise<string | undefined> {
  const asked = await askShellsServer((client) => client.experimentById(id));
  if (!asked) return undefined;
  const experiment = asked.answer;
  if (!experiment) throw new CliError(`MLFLOW_EXPERIMENT_ID is ${id}, and ${server} has no such experiment: ${remedy}`);
  return experiment.name;
}
