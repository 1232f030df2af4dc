import { hasEnded } from '../api/kinds.js';
import type { Phase } from '../api/run-status.js';
import type { MlflowStatus } from './client.js';
import type { Identity, NewRun } from './link.js';
import { loggedParameters, parameterTags } from './parameters.js';
import { initialTags, learnedTags } from './tags.js';
import type { RunState } from './update.js';
import type { Subject } from './subject.js';

const DEFAULT_EXPERIMENT_ID = '0';

const MLFLOW_STATUS: Record<Phase, MlflowStatus> = {
  Pending: 'SCHEDULED',
  Suspended: 'SCHEDULED',
  Running: 'RUNNING',
  Stopping: 'RUNNING',
  Succeeded: 'FINISHED',
  Failed: 'FAILED',
  Cancelled: 'KILLED',
};

export function identityOf({ run: { metadata } }: Subject): Identity {
  return { uid: metadata.uid, startTime: Date.parse(metadata.creationTimestamp) };
}

export function newRunOf(subject: Subject): NewRun {
  const { experiment: name, experimentId: id = DEFAULT_EXPERIMENT_ID } = subject.spec.tracking ?? {};
  return { ...identityOf(subject), experiment: name === undefined ? { id } : { name }, tags: initialTags(subject) };
}

export function stateOf(subject: Subject): RunState {
  const { phase = 'Pending', finishTime } = subject.status;
  const { params } = loggedParameters(subject);
  return {
    status: MLFLOW_STATUS[phase],
    endTime: finishTime === undefined ? undefined : Date.parse(finishTime),
    // MLflow refuses a second, different value for a name, which crashes the program. No value is safe from being
    // respelt (`1e-3` as `0.001`, `adam` as `['adam']`), so ours wait until the program has logged its own.
    params: hasEnded(phase) ? params : {},
    tags: { ...parameterTags(params), ...learnedTags(subject) },
  };
}

/** Differs between two statuses of a run whenever `stateOf` does, without parsing the MLproject. */
export function versionOf(subject: Subject): string {
  const { phase = 'Pending', reason, source, tracking } = subject.status;
  // The attempt that failed may have ended the MLflow run, which must be RUNNING again.
  const state = [MLFLOW_STATUS[phase], reason === 'Retrying'];
  return JSON.stringify([tracking?.runId, state, learnedTags(subject), source?.mlproject?.length]);
}
