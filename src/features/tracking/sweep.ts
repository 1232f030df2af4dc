import { runSweeps, type RunSweep } from '../../api/kinds.js';
import type { SweepStatus } from '../../api/sweep.js';
import type { FeatureContext } from '../../kinds/run/feature.js';
import { runSpecOf } from '../../kinds/sweep/spec.js';
import type { SweepTracking } from '../../kinds/sweep/state.js';
import { allow } from '../../kube/resources.js';
import { trackedKind } from './feature.js';
import type { TrackedRun } from './record.js';

/** A tracked sweep is an MLflow run of its own, which follows it as a run's does and has the best values. */
export function sweepTracking(context: FeatureContext): SweepTracking {
  const kind = trackedKind(runSweeps, 'sweep-tracking', context);
  return {
    permissions: [allow(runSweeps, ['patch'], 'Keep a finalizer on a tracked sweep until MLflow has its ending.')],
    plan(sweep, now) {
      if (!runSpecOf(sweep).tracking) return undefined;
      const state = { ...asRun(sweep, sweep.status ?? {}), cache: context.cache, now };
      const { status, conditions, ...plan } = kind.plan(state, kind.send(state));
      const stored = sweep.status?.conditions?.filter(({ type }) => type === 'Tracked') ?? [];
      return {
        ...plan,
        link: status?.tracking,
        conditions(next) {
          const planned = conditions?.(asRun(sweep, next).status) ?? [];
          return planned.length > 0 ? planned : stored;
        },
      };
    },
    forget: ({ metadata }) => kind.forget(metadata),
  };
}

/** The sweep as one run that has the best run's parameters and value. */
function asRun(sweep: RunSweep, status: SweepStatus): TrackedRun {
  const { project, ...spec } = runSpecOf(sweep);
  const { phase, reason, message, finishTime, conditions, tracking, pinned, best } = status;
  const metric = sweep.spec.objective?.metric ?? '';
  return {
    run: { kind: runSweeps.kind, metadata: sweep.metadata, spec },
    spec,
    status: {
      ...{ phase, reason, message, finishTime, conditions, tracking },
      ...{ source: pinned?.source, build: pinned?.build, image: pinned?.image },
      best: best && { ...best, metric },
      // From then on, MLflow holds nothing up.
      jobName: status.active || status.results ? '' : undefined,
    },
  };
}
