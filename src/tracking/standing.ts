import { InvalidSpec } from '../api/invalid-spec.js';
import { hasEnded } from '../api/kinds.js';
import { EXPERIMENT_SERVER_ANNOTATION } from '../api/labels.js';
import type { RunStatus } from '../api/run-status.js';
import type { Condition } from '../kube/conditions.js';
import { timestamp } from '../kube/objects.js';
import type { Finding } from '../run/diagnosis/finding.js';
import { oneLine } from '../run/diagnosis/text.js';
import { deletionDeadline, podsDeadline } from './deadlines.js';
import { lacksOnlyValues } from './problem.js';
import type { TrackingSettings } from './settings.js';
import type { TrackedView } from './subject.js';
import { givenTags } from './tags.js';

export const TRACKED = 'Tracked';
export const FINALIZER = 'projectrun.dev/tracking';
const NOT_CONFIGURED = 'TrackingNotConfigured';

export const NO_SERVER: Finding = {
  reason: NOT_CONFIGURED,
  message:
    'the operator has no MLflow server: give it --tracking-uri or MLFLOW_TRACKING_URI, or leave out spec.tracking',
};

/** Causes for which a run that ended without an MLflow run never gets one. */
const HOPELESS = new Set([NOT_CONFIGURED, 'ExperimentDeleted', 'ExperimentNotFound', 'Refused']);

export function trackedCondition(status: RunStatus): Condition | undefined {
  return status.conditions?.find(({ type }) => type === TRACKED);
}

/** Whether MLflow has all that was sent, or will never take any of it. */
export function isAnswered(tracked: Condition | undefined): boolean {
  return tracked?.status === 'True' || tracked?.reason === 'RunDeleted';
}

/** Why this operator cannot track the run at all, if so. */
export function obstacleTo(view: TrackedView, settings: TrackingSettings): Finding | undefined {
  const { run, spec } = view;
  const { namespace } = run.metadata;
  if (settings.namespaces.length > 0 && !settings.namespaces.includes(namespace)) {
    const message = `the operator does not track runs of namespace "${namespace}": add it to --tracking-namespaces, or leave out spec.tracking`;
    return { reason: NOT_CONFIGURED, message };
  }
  try {
    givenTags(spec.tracking);
    return foreignExperiment(view, settings);
  } catch (error) {
    if (error instanceof InvalidSpec) return { reason: 'InvalidSpec', message: error.message };
    throw error;
  }
}

/** The same number on the operator's server would be some other experiment. */
function foreignExperiment({ run, spec, status }: TrackedView, settings: TrackingSettings): Finding | undefined {
  const server = run.metadata.annotations?.[EXPERIMENT_SERVER_ANNOTATION];
  const id = spec.tracking?.experimentId;
  if (server === undefined || id === undefined || status.tracking?.runId !== undefined) return undefined;
  if ([settings.connection.url, settings.podUri, settings.uiUrl].includes(server)) return undefined;
  const message = `experiment ${oneLine(id)} is one of ${oneLine(server)}, and the operator tracks to ${settings.uiUrl}: submit with --experiment-name, or with --experiment-id and an ID of that server`;
  return { reason: 'InvalidSpec', message };
}

/**
 * Whether nothing is left to tell MLflow about the stored status. `Tracked` is the only record of that, which is
 * sound because it turns false in the same write as any change that MLflow must hear of.
 */
export function isSettled(status: RunStatus): boolean {
  const tracked = trackedCondition(status);
  if (isAnswered(tracked)) return true;
  if (lacksOnlyValues(tracked)) return hasEnded(status.phase);
  return hasEnded(status.phase) && status.tracking?.runId === undefined && HOPELESS.has(tracked?.reason ?? '');
}

/** The status that MLflow has yet to hear of, if any. Only what is stored is sent: a planned ending may never be. */
export function statusToSend(view: TrackedView, settings: TrackingSettings): RunStatus | undefined {
  const { run, status, now } = view;
  // Without the finalizer, a deletion could leave the MLflow run open for ever.
  if (!run.metadata.finalizers?.includes(FINALIZER) || obstacleTo(view, settings)) return undefined;
  if (podsDeadline(view, settings) !== undefined) return undefined;
  if (hasEnded(status.phase) || now < deletionDeadline(view, settings)) return isSettled(status) ? undefined : status;
  const message = 'the ProjectRun was deleted, and its pods had not stopped yet';
  return { ...status, phase: 'Cancelled', reason: 'Cancelled', message, finishTime: timestamp(now) };
}
