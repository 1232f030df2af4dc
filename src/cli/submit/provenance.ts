import { userInfo } from 'node:os';
import type { TrackingSpec } from '../../api/tracking.js';
import { say } from '../follow/report.js';
import type { RunOptions } from '../run.js';
import type { Origin } from './git.js';

/** Asks for tracking when `mlflow run` would have used a server, with the tags that only the submitter knows. */
export function trackingFor(
  options: RunOptions,
  origin: Origin | undefined,
  env = process.env,
): TrackingSpec | undefined {
  if (!options.tracking) return undefined;
  const flagged = (options.experimentName ?? options.experimentId) !== undefined;
  const experimentId = flagged ? options.experimentId : env.MLFLOW_EXPERIMENT_ID || undefined;
  const experiment = flagged ? options.experimentName : env.MLFLOW_EXPERIMENT_NAME || undefined;
  if (!env.MLFLOW_TRACKING_URI && (experiment ?? experimentId) === undefined) {
    if (options.runName) say('warning: --run-name is ignored: name an experiment, or set MLFLOW_TRACKING_URI');
    return undefined;
  }
  const tags = {
    'mlflow.user': userName(env),
    'mlflow.source.name': origin?.name,
    'mlflow.source.git.commit': origin?.commit,
    'mlflow.source.git.repoURL': origin?.repoUrl,
    'mlflow.source.git.branch': origin?.branch,
    'mlflow.source.git.dirty': origin?.dirty ? 'true' : undefined,
  };
  return {
    ...(experimentId === undefined ? { experiment } : { experimentId }),
    runName: options.runName,
    tags: Object.fromEntries(Object.entries(tags).filter(([, value]) => value !== undefined)),
  };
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
