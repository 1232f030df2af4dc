import type { Context } from '../run/context.js';
import type { Feature, RunView } from '../run/feature.js';
import { MlflowClient } from './client.js';
import { loggedParameters } from './parameters.js';
import { planTracking, planUntrackable } from './plan.js';
import { trackingSettings } from './settings.js';
import { NO_SERVER, obstacleTo, statusToSend } from './standing.js';
import { givenTags } from './tags.js';
import { Tracker, type Result } from './tracker.js';
import { Transport } from './transport.js';
import { setVariables } from './variables.js';

/** Throws on settings that could never work. */
export function trackingFeatures(context: Context): Feature[] {
  const settings = trackingSettings(context.settings, context.env);
  const always = {
    name: 'MLflow',
    appliesTo: ({ spec }) => spec.tracking !== undefined,
    check: ({ spec }) => void givenTags(spec.tracking),
    shape(draft, blueprint) {
      setVariables(draft, blueprint.status.tracking, settings?.podUri);
      draft.warnings.push(...loggedParameters(blueprint).warnings);
    },
  } satisfies Feature;
  if (!settings) return [{ ...always, plan: (view) => planUntrackable(view, NO_SERVER) }];

  const tracker = new Tracker(new MlflowClient(new Transport(settings.connection, () => context.isLeading())), context);
  const send = (view: RunView): Result | undefined => {
    const status = statusToSend(view, settings);
    if (status) return tracker.send({ ...view, status });
    tracker.forget(view.run.metadata);
    return undefined;
  };
  const feature: Feature<Result | undefined> = {
    ...always,
    observe: (view) => Promise.resolve(send(view)),
    plan(view, result) {
      const obstacle = obstacleTo(view, settings);
      return obstacle ? planUntrackable(view, obstacle) : planTracking(view, settings, result);
    },
    forget: (run) => tracker.abandon(run.metadata),
  };
  return [feature];
}
