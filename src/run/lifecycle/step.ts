import type { Phase, RunStatus } from '../../api/run-status.js';
import type { Action } from '../../kube/actions.js';
import type { Failure } from '../diagnosis/finding.js';

/** Where a run goes next, and what to do about it. */
export interface Step {
  phase: Phase;
  reason: string;
  message: string;
  /** Further fields of status to set. */
  fields?: RunStatus;
  /** Whose log tail to keep. */
  culprit?: Failure['culprit'];
  actions?: Action[];
  againAt?: number;
}

export function pending({ reason, message }: { reason: string; message: string }, actions?: Action[]): Step {
  return { phase: 'Pending', reason, message, actions };
}

/** The run stays as it is stored. */
export function unchanged({ phase = 'Pending', reason = 'Starting', message = '' }: RunStatus): Step {
  return { phase, reason, message };
}

/** Carries a failure's exit code and culprit into a step, in place of an earlier attempt's. */
export function withTrace(step: Step, { exitCode, culprit }: Pick<Failure, 'exitCode' | 'culprit'>): Step {
  if (!culprit && exitCode === undefined) return step;
  return { ...step, culprit, fields: { ...step.fields, exitCode } };
}
