import type { ProjectRun, RunSweep } from '../../api/kinds.js';
import type { RunStatus } from '../../api/run-status.js';
import { runSpecOf } from '../../kinds/sweep/spec.js';
import { nameOf } from '../kinds.js';
import { short } from '../show/format.js';

/** A sweep as one run that has the best run's values, so that it is listed and sorted as runs are. */
export function sweepAsRun(sweep: RunSweep): ProjectRun & { best?: string } {
  const { phase, reason, runs, best } = sweep.status ?? {};
  const metric = sweep.spec.objective?.metric ?? '';
  const ended = runs ? runs.succeeded + runs.failed + runs.stoppedEarly + (runs.cancelled ?? 0) : 0;
  return {
    metadata: { ...sweep.metadata, name: nameOf(sweep) },
    spec: { project: { parameters: best?.parameters }, tracking: runSpecOf(sweep).tracking },
    status: {
      phase,
      reason,
      ...timesOf(sweep),
      progress: runs && { step: ended, percent: (100 * ended) / runs.total, summary: `${ended}/${runs.total}` },
      metrics: best && { [metric]: { last: best.value } },
    },
    best: best && `${metric}=${short(best.value)}`,
  };
}

/** A sweep runs from its first pod to its ending. */
export function timesOf({ status: { startTime, finishTime } = {} }: RunSweep): RunStatus {
  if (startTime === undefined || finishTime === undefined) return { startTime, finishTime, runningSince: startTime };
  return { startTime, finishTime, runningSeconds: (Date.parse(finishTime) - Date.parse(startTime)) / 1000 };
}
