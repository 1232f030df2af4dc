import type { ProjectRun, RunSchedule } from '../../api/kinds.js';
import { SCHEDULE_LABEL, STEP_LABEL, TIME_LABEL } from '../../api/labels.js';
import type { Condition } from '../../kube/conditions.js';
import { isUnanswered } from '../follow/operator-check.js';

/** The operator's verdict on the spec as it is now. Undefined until there is one. */
export function readyOf(schedule: RunSchedule): Condition | undefined {
  return isUnanswered(schedule) ? undefined : schedule.status?.conditions?.find(({ type }) => type === 'Ready');
}

export function stateOfSchedule(schedule: RunSchedule): 'Pending' | 'NotReady' | 'Suspended' | 'Ready' {
  const ready = readyOf(schedule);
  if (!ready) return 'Pending';
  if (ready.status !== 'True') return 'NotReady';
  return schedule.spec.suspend ? 'Suspended' : 'Ready';
}

const ITS_LABELS = new Set([SCHEDULE_LABEL, TIME_LABEL, STEP_LABEL]);

/** A schedule's run as an ordinary one. */
export function outsideSchedule(run: ProjectRun): ProjectRun {
  const labels = Object.entries(run.metadata.labels ?? {}).filter(([key]) => !ITS_LABELS.has(key));
  return { ...run, metadata: { ...run.metadata, labels: Object.fromEntries(labels) } };
}
