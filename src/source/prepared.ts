import { InvalidSpec } from '../api/invalid-spec.js';
import type { RunSpec } from '../api/run-spec.js';
import type { RunStatus } from '../api/run-status.js';
import { excerptOf } from '../project/excerpt.js';
import { projectOf } from '../project/of-run.js';
import { readOnce } from '../project/read-once.js';
import type { Failure } from '../run/diagnosis/finding.js';
import type { Plan, RunView } from '../run/feature.js';

export function needsMlproject({ project }: RunSpec): boolean {
  return project !== undefined && project.mlproject === undefined;
}

export function isPrepared({ source }: RunStatus): boolean {
  return Boolean(source?.commit ?? source?.configMap);
}

/** Stores what every pod will get, and of the MLproject only what the entry point needs. */
export function prepared(source: NonNullable<RunStatus['source']>, file: Buffer | undefined, { spec }: RunView): Plan {
  const status = { source: { ...source } };
  try {
    status.source.mlproject = file && excerptOf(readOnce(file.toString(), spec.project?.entryPoint));
    // Refused now, a missing parameter does not first show as "creating the Job".
    projectOf({ spec, status });
    return { status };
  } catch (error) {
    if (!(error instanceof InvalidSpec)) throw error;
    // Status still says which commit was at fault.
    return { status, failure: { reason: 'InvalidSpec', message: error.message } };
  }
}

export function sourceFailed(message: string, culprit?: Failure['culprit']): Plan {
  return { status: { source: undefined }, failure: { reason: 'SourceFailed', message, culprit } };
}
