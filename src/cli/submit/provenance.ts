import { userInfo } from 'node:os';
import type { TrackingSpec } from '../../api/tracking.js';
import { say } from '../follow/report.js';
import type { RunOptions } from '../run.js';
import type { Origin } from './git.js';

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
  if (!options.tracking) return undefined;
  const { experiment, experimentId } =
    [
      { experiment: options.experimentName, experimentId: options.experimentId },
      { experiment: env.MLFLOW_EXPERIMENT_NAME || undefined, experimentId: env.MLFLOW_EXPERIMENT_ID || undefined },
      inherited,
    ].find((choice) => (choice?.experiment ?? choice?.experimentId) !== undefined) ?? {};
  if (!inherited && !env.MLFLOW_TRACKING_URI && (experiment ?? experimentId) === undefined) {
    if (options.runName) say('warning: --run-name is ignored: name an experiment, or set MLFLOW_TRACKING_URI');
    return undefined;
  }
  return {
    ...inherited,
    experiment: experimentId === undefined ? experiment : undefined,
    experimentId,
    runName: options.runName ?? inherited?.runName,
    tags: {
      ...submittersTags(origin, env),
      ...inherited?.tags,
    },
  };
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

/** As Python's `getpass.getuser`, which MLflow calls. */
function userName(env: NodeJS.ProcessEnv): string {
  try {
    return env.LOGNAME || env.USER || userInfo().username;
  } catch {
    // A container may run under a UID that has no name.
    return 'unknown';
  }
}

export function annotationsFor(origin: Origin | undefined): Record<string, string> | undefined {
  if (!origin?.commit) return undefined;
  return { 'projectrun.dev/git-commit': origin.commit, ...(origin.dirty && { 'projectrun.dev/git-dirty': 'true' }) };
}
