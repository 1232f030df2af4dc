import { posix } from 'node:path';
import { hasEnded, sweptParametersOf } from '../../api/kinds.js';
import type { Phase, RunStatus } from '../../api/run-status.js';
import type { SweepStatus } from '../../api/sweep.js';
import type { TrackingSpec } from '../../api/tracking.js';
import { InvalidSpec, scalarsAsText } from '../../api/values.js';
import type { RunInput, RunState } from '../../kinds/run/feature.js';
import { listNames } from '../../workload/diagnosis/messages.js';
import { parametersOf } from '../project/project.js';
import type { MlflowStatus, Values } from './client.js';
import { UID_TAG, type Identity, type MlflowRunState, type NewRun } from './sync.js';

/** All that an MLflow run is derived from. */
export interface TrackedRun extends Pick<RunInput, 'run' | 'spec'> {
  /** With `best`, it is a sweep's. */
  status: RunStatus & { best?: NonNullable<SweepStatus['best']> & { metric: string } };
}

/** All that decides what to tell MLflow, and when. */
export type TrackedState = TrackedRun & Pick<RunState, 'cache' | 'now'>;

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

export function identityOf({ run: { metadata } }: TrackedRun): Identity {
  return { uid: metadata.uid, startTime: Date.parse(metadata.creationTimestamp) };
}

export function newRunOf(input: TrackedRun): NewRun {
  const { experiment: name, experimentId: id = DEFAULT_EXPERIMENT_ID } = input.spec.tracking ?? {};
  const tags = { ...defaultTags(input), ...chosenTags(input) };
  return { ...identityOf(input), experiment: name === undefined ? { id } : { name }, tags };
}

export function mlflowStateOf(input: TrackedRun): MlflowRunState {
  const { phase = 'Pending', finishTime, best } = input.status;
  const { params } = loggedParameters(input);
  return {
    status: MLFLOW_STATUS[phase],
    endTime: finishTime === undefined ? undefined : Date.parse(finishTime),
    // MLflow refuses a second, different value for a name, which crashes the program. No value is safe from being
    // respelt (`1e-3` as `0.001`, `adam` as `['adam']`), so ours wait until the program has logged its own.
    params: hasEnded(phase) ? params : {},
    metrics: hasEnded(phase) && best && isMlflowKey(best.metric) ? { [best.metric]: best.value } : undefined,
    tags: { ...parameterTags(params), ...learnedTags(input) },
  };
}

/** Differs between two statuses of a run whenever `stateOf` does, without parsing the MLproject. */
export function versionOf(input: TrackedRun): string {
  const { phase = 'Pending', reason, source, tracking } = input.status;
  // The attempt that failed may have ended the MLflow run, which must be RUNNING again.
  const state = [MLFLOW_STATUS[phase], reason === 'Retrying'];
  return JSON.stringify([tracking?.runId, state, learnedTags(input), source?.mlproject?.length]);
}

const OUR_PREFIX = 'projectrun.dev/';
const MAX_TAG_LENGTH = 8000;
const MAX_RUN_NAME_LENGTH = 250;

/** The tags that the user asked for. Throws `InvalidSpec` for one that MLflow would refuse or cut. */
export function givenTags(tracking: TrackingSpec | undefined): Values {
  const tags = scalarsAsText(tracking?.tags, 'spec.tracking.tags');
  for (const [key, value] of tags) {
    const refuse = (why: string): InvalidSpec =>
      new InvalidSpec(`spec.tracking.tags: ${JSON.stringify(key.slice(0, 100))} ${why}`);
    // MySQL compares keys without regard to case.
    if (key.toLowerCase().startsWith(OUR_PREFIX)) throw refuse(`is under ${OUR_PREFIX}, which is reserved: rename it`);
    if (!isMlflowKey(key)) throw refuse(`is not a name that MLflow accepts: use ${KEY_RULE}`);
    const limit = key === 'mlflow.runName' ? MAX_RUN_NAME_LENGTH : MAX_TAG_LENGTH;
    if (value.length > limit) throw refuse(`is longer than MLflow's limit of ${limit} characters: shorten it`);
  }
  return Object.fromEntries(tags);
}

// These two sets are sent once, with the run's creation, so that the user's code may change them afterwards.

export function defaultTags({ run: { metadata }, spec }: TrackedRun): Values {
  const git = spec.source?.git;
  const gitName = git && (git.subPath ? `${git.url}#${git.subPath}` : git.url);
  return present({
    'mlflow.runName': metadata.name.slice(0, MAX_RUN_NAME_LENGTH),
    'mlflow.source.name': gitName ?? `${metadata.namespace}/${metadata.name}`,
    'mlflow.source.type': spec.project ? 'PROJECT' : 'JOB',
    'mlflow.source.git.repoURL': git?.url,
    'mlflow.project.entryPoint': spec.project && (spec.project.entryPoint ?? 'main'),
    'mlflow.project.env': 'docker',
    'mlflow.project.backend': 'kubernetes',
  });
}

export function chosenTags({ run: { metadata }, spec }: TrackedRun): Values {
  const tags = {
    ...givenTags(spec.tracking),
    ...present({ 'mlflow.runName': spec.tracking?.runName, 'mlflow.parentRunId': spec.tracking?.parentRunId }),
    'projectrun.dev/name': metadata.name,
    'projectrun.dev/namespace': metadata.namespace,
    [UID_TAG]: metadata.uid,
  };
  return { ...labelTags(metadata.labels ?? {}, Object.keys(tags)), ...tags };
}

/** A label must not have MLflow refuse the run, or act on it as its own tags do. */
function labelTags(labels: Values, given: string[]): Values {
  const taken = new Set(given.map((key) => key.toLowerCase()));
  const isFree = (key: string): boolean => !taken.has(key) && !key.startsWith('mlflow.') && Boolean(taken.add(key));
  return Object.fromEntries(Object.entries(labels).filter(([key]) => isMlflowKey(key) && isFree(key.toLowerCase())));
}

/** What becomes known as the run goes on. A tag that the user gave stays theirs. */
function learnedTags({ spec, status }: TrackedRun): Values {
  const [uri, digest] = (status.build?.image ?? spec.image ?? status.image)?.split('@') ?? [];
  const ended = hasEnded(status.phase);
  const tags = present({
    'mlflow.source.git.commit': status.source?.commit,
    'mlflow.source.git.branch': status.source?.branch,
    'mlflow.docker.image.uri': uri,
    'mlflow.docker.image.id': digest ?? status.image?.split('@')[1],
    'projectrun.dev/attempts': status.attempts ? String(status.attempts) : undefined,
    'projectrun.dev/best-run': status.best?.name,
    'projectrun.dev/best-value': status.best && String(status.best.value),
    'projectrun.dev/reason': ended ? status.reason : undefined,
    'projectrun.dev/message': ended ? status.message : undefined,
  });
  return Object.fromEntries(Object.entries(tags).filter(([key]) => spec.tracking?.tags?.[key] === undefined));
}

function present(tags: Record<string, string | undefined>): Values {
  return Object.fromEntries(Object.entries(tags).filter((tag): tag is [string, string] => tag[1] !== undefined));
}

const MAX_PARAMETER_LENGTH = 6000;

/** The parameters to log, as the program receives them, and what MLflow cannot take of them. */
export function loggedParameters(input: TrackedRun): { params: Values; warnings: string[] } {
  const all =
    input.spec.tracking?.logParameters === false
      ? []
      : Object.entries({ ...parametersOf(input), ...sweptParametersOf(input.run), ...input.status.best?.parameters });
  const logged = all.filter(([name]) => isMlflowKey(name));
  const misnamed = all.filter(([name]) => !isMlflowKey(name));
  const long = logged.filter(([, value]) => value.length > MAX_PARAMETER_LENGTH);
  const warn = (which: [string, string][], what: string): string[] =>
    which.length > 0 ? [`spec.project.parameters: ${listNames(which.map(([name]) => name))} ${what}`] : [];
  return {
    params: Object.fromEntries(logged),
    warnings: [
      ...warn(misnamed, `not logged to MLflow, whose names are ${KEY_RULE}`),
      ...warn(long, `cut by MLflow at ${MAX_PARAMETER_LENGTH} characters; the program gets all of it`),
    ],
  };
}

/** Tags show the parameters while the run is under way, and keep the given spelling where the program logs another. */
function parameterTags(params: Values): Values {
  const tags = Object.entries(params).map(([name, value]) => [`projectrun.dev/param.${name}`, value] as const);
  return Object.fromEntries(tags.filter(([key]) => isMlflowKey(key)));
}

const MAX_KEY_LENGTH = 250;

const KEY_RULE = `up to ${MAX_KEY_LENGTH} letters, digits, spaces and "_-.:/", forming a plain relative path`;

/** MLflow's rule for the name of a tag or a parameter. One bad name would have it refuse the whole request. */
export function isMlflowKey(key: string): boolean {
  if (key.length > MAX_KEY_LENGTH) return false;
  const plainPath = posix.normalize(key) === key && key !== '.' && !/^(\.\.|\/)|\/$/.test(key);
  return /^[\p{L}\p{N}_/.\- :]+$/u.test(key) && plainPath;
}
