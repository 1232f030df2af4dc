import { projectRuns } from '../../api/kinds.js';
import type { RunStatus } from '../../api/run-status.js';
import { PARENT_RUN_VARIABLE } from '../../api/tracking.js';
import type { Feature, FeatureContext, Plan } from '../../kinds/run/feature.js';
import type { Metadata } from '../../kube/objects.js';
import { allow, type Resource } from '../../kube/resources.js';
import { literal, type Draft } from '../../workload/pod.js';
import { MlflowClient } from './client.js';
import { NO_SERVER, planTracking, planUntrackable, statusToSend, whyUntrackable } from './plan.js';
import { givenTags, loggedParameters, type TrackedState } from './record.js';
import { trackingSettings } from './settings.js';
import { Tracker, type SyncResult } from './tracker.js';
import { Transport } from './transport.js';

/** `tracking`: an MLflow run follows the ProjectRun. Throws on settings that could never work. */
export function trackingFeature(context: FeatureContext): Feature {
  const settings = trackingSettings(context.settings, context.env);
  const runs = trackedKind(projectRuns, 'tracking', context);
  const feature: Feature<SyncResult | undefined> = {
    name: 'MLflow',
    permissions: [allow(projectRuns, ['patch'], 'Keep a finalizer on a tracked run until MLflow has its ending.')],
    appliesTo: ({ spec }) => spec.tracking !== undefined,
    check: ({ spec }) => void givenTags(spec.tracking),
    whyUnavailable: (input) => (settings ? whyUntrackable(input, settings) : NO_SERVER),
    mutateJob(draft, input) {
      setVariables(draft, input.status.tracking, settings?.podUri);
      draft.warnings.push(...loggedParameters(input).warnings);
    },
    observe: (state) => Promise.resolve(runs.send(state)),
    plan: runs.plan,
    forget: (run) => runs.forget(run.metadata),
  };
  return feature;
}

interface TrackedKind {
  /** Queues what MLflow lacks of an object, and returns the result so far. */
  send: (state: TrackedState) => SyncResult | undefined;
  plan: (state: TrackedState, result: SyncResult | undefined) => Plan;
  forget: (object: Metadata) => void;
}

/** Has an MLflow run follow each object of a kind. */
export function trackedKind(resource: Resource, queue: string, context: FeatureContext): TrackedKind {
  const settings = trackingSettings(context.settings, context.env);
  if (!settings)
    return {
      send: () => undefined,
      plan: (state) => planUntrackable(resource, state, NO_SERVER),
      forget: () => undefined,
    };
  const client = new MlflowClient(new Transport(settings.connection, () => context.isLeading()));
  const tracker = new Tracker(client, context, { resource, queue });
  return {
    send(state) {
      const status = statusToSend(state, settings);
      if (status) return tracker.send({ ...state, status });
      tracker.forget(state.run.metadata);
      return undefined;
    },
    plan(state, result) {
      const cause = whyUntrackable(state, settings);
      return cause ? planUntrackable(resource, state, cause) : planTracking(resource, state, settings, result);
    },
    forget: (object) => tracker.abandon(object),
  };
}

const PLACEHOLDER = '<set by the operator>';

/** Points MLflow's client at the run. With no cluster, as in `projectrun render`, the values are not known. */
export function setVariables(draft: Draft, link: RunStatus['tracking'], uri: string | undefined): void {
  const values = {
    MLFLOW_RUN_ID: link?.runId,
    MLFLOW_TRACKING_URI: uri,
    MLFLOW_EXPERIMENT_ID: link?.experimentId,
    [PARENT_RUN_VARIABLE]: link?.runId,
  };
  const given = draft.main.env ?? [];
  const replaced = given.filter(({ name }) => Object.hasOwn(values, name));
  draft.warnings.push(...replaced.map(({ name }) => `env: ${name} is replaced, since spec.tracking sets it`));
  // First, so that the user's own variables can use $(MLFLOW_RUN_ID).
  draft.main.env = [
    ...Object.entries(values).map(([name, value = PLACEHOLDER]) => ({ name, value: literal(value) })),
    ...given.filter((variable) => !replaced.includes(variable)),
  ];
}
