import { projectRuns } from '../../api/kinds.js';
import type { RunStatus } from '../../api/run-status.js';
import { PARENT_RUN_VARIABLE } from '../../api/tracking.js';
import type { Feature, FeatureContext, RunState } from '../../kinds/run/feature.js';
import { allow } from '../../kube/resources.js';
import { literal, type Draft } from '../../workload/pod.js';
import { MlflowClient } from './client.js';
import { NO_SERVER, planTracking, planUntrackable, statusToSend, whyUntrackable } from './plan.js';
import { givenTags, loggedParameters } from './record.js';
import { trackingSettings } from './settings.js';
import { Tracker, type SyncResult } from './tracker.js';
import { Transport } from './transport.js';

/** `tracking`: an MLflow run follows the ProjectRun. Throws on settings that could never work. */
export function trackingFeature(context: FeatureContext): Feature {
  const settings = trackingSettings(context.settings, context.env);
  const always = {
    name: 'MLflow',
    permissions: [allow(projectRuns, ['patch'], 'Keep a finalizer on a tracked run until MLflow has its ending.')],
    appliesTo: ({ spec }) => spec.tracking !== undefined,
    check: ({ spec }) => void givenTags(spec.tracking),
    mutateJob(draft, input) {
      setVariables(draft, input.status.tracking, settings?.podUri);
      draft.warnings.push(...loggedParameters(input).warnings);
    },
  } satisfies Feature;
  if (!settings) return { ...always, plan: (state) => planUntrackable(state, NO_SERVER) };

  const tracker = new Tracker(new MlflowClient(new Transport(settings.connection, () => context.isLeading())), context);
  const send = (state: RunState): SyncResult | undefined => {
    const status = statusToSend(state, settings);
    if (status) return tracker.send({ ...state, status });
    tracker.forget(state.run.metadata);
    return undefined;
  };
  const feature: Feature<SyncResult | undefined> = {
    ...always,
    observe: (state) => Promise.resolve(send(state)),
    plan(state, result) {
      const cause = whyUntrackable(state, settings);
      return cause ? planUntrackable(state, cause) : planTracking(state, settings, result);
    },
    forget: (run) => tracker.abandon(run.metadata),
  };
  return feature;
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
