import { hasEnded } from '../../api/kinds.js';
import type { RunStatus } from '../../api/run-status.js';
import { LOGS_STORED, STORING } from '../../api/tracking.js';
import type { Feature, FeatureContext, Plan, RunState } from '../../kinds/run/feature.js';
import type { KubeClient } from '../../kube/client.js';
import { condition, type Condition } from '../../kube/conditions.js';
import { allow, pods } from '../../kube/resources.js';
import type { LogBudget } from '../../workload/logs/follower.js';
import { NO_SERVER, whyUntrackable } from '../tracking/plan.js';
import { trackingSettings } from '../tracking/settings.js';
import { Transport } from '../tracking/transport.js';
import { LogStore, type Progress } from './store.js';

const [LOSS, FAILURE] = ['lines may be missing in MLflow', 'not stored'];

/** `tracking.logs`: the log of every main pod is copied to the MLflow run's artifacts, as it is printed. */
export function storedLogsFeature(context: FeatureContext, budget: LogBudget): Feature<Progress | undefined> {
  const settings = trackingSettings(context.settings, context.env);
  const store =
    settings && new LogStore(new Transport(settings.connection, () => context.isLeading()), budget, context);
  const follow = (state: RunState, client: KubeClient): Progress | undefined => {
    const { run, status } = state;
    if (isSettled(status)) {
      store?.forget(run.metadata);
      return undefined;
    }
    const runId = status.tracking?.runId;
    if (runId === undefined) return { pendingPods: [] };
    const cause = settings && whyUntrackable(state, settings);
    if (!store || cause) return { pendingPods: [], hasFailed: true, problem: (cause ?? NO_SERVER).message };
    return store.update(state, runId, client);
  };
  return {
    name: 'tracking.logs',
    optional: true,
    permissions: [allow(pods, ['get'], 'Store the logs of a run in MLflow.', 'log')],
    lastingWarnings: [LOSS, FAILURE],
    appliesTo: ({ spec }) => spec.tracking?.logs === true,
    observe: (state, client) => Promise.resolve(follow(state, client)),
    plan: (state, progress) => (progress ? planStoring(state, progress) : {}),
    forget: (run) => store?.abandon(run.metadata),
  };
}

function isSettled({ conditions }: RunStatus): boolean {
  return conditions?.some(({ type, reason }) => type === LOGS_STORED && reason !== STORING) ?? false;
}

function planStoring({ status }: RunState, { pendingPods, hasFailed, problem, loss }: Progress): Plan {
  // Until the ending is stored, a pod may yet turn up.
  const isOver = hasEnded(status.phase);
  let stored: Condition = condition(
    LOGS_STORED,
    false,
    STORING,
    problem ?? 'the logs go to MLflow as they are printed',
  );
  if (hasFailed) stored = condition(LOGS_STORED, false, 'NotStored', problem);
  else if (isOver && pendingPods.length === 0) stored = condition(LOGS_STORED, true, 'Stored', summaryOf(status, loss));
  return {
    status: { storedLogs: pendingPods.length > 0 ? { pendingPods } : undefined },
    conditions: () => [stored],
    warnings: [
      ...(problem ? [`${hasFailed ? FAILURE : 'will try again'}: ${problem}`] : []),
      ...(loss ? [`${LOSS}: ${loss}`] : []),
    ],
  };
}

function summaryOf({ startTime }: RunStatus, loss: string | undefined): string {
  if (startTime === undefined) return 'the program never started, so there is no log';
  return loss ? `${LOSS}: ${loss}` : "the logs are among the MLflow run's artifacts";
}
