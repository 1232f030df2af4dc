import { asksToCancel, hasEnded } from '../../api/kinds.js';
import { remove } from '../../kube/actions.js';
import { isDeleting } from '../../kube/objects.js';
import { jobs } from '../../kube/resources.js';
import type { Failure } from '../diagnosis/finding.js';
import type { Situation } from '../situation.js';
import { expiryOf } from '../stage.js';
import type { Clock } from './clock.js';
import { withDeadlines } from './deadlines.js';
import { prepare } from './prepare.js';
import { progress } from './progress.js';
import { unchanged, type Step } from './step.js';
import { beginStop, finishStop } from './stop.js';
import { suspension } from './suspension.js';
import { verdict, whyInterrupted } from './verdict.js';

/** The lifecycle, in order of precedence: what is stored, an interruption, the Job's verdict, a reason to stop, progress. */
export function nextStep(situation: Situation, clock: Clock): Step {
  const { status, job } = situation;
  if (hasEnded(status.phase)) return rest(situation);
  if (status.phase === 'Stopping') return finishStop(situation);

  const interrupted = whyInterrupted(situation);
  if (interrupted) return beginStop(situation, whyStop(situation) ?? interrupted);
  const decided = verdict(situation);
  if (decided) return decided;
  const cause = whyStop(situation);
  if (cause) return beginStop(situation, cause);

  const step = job ? (suspension(situation, job) ?? progress(situation, job, clock)) : prepare(situation);
  return withDeadlines(step, situation, clock);
}

function whyStop({ run, status, job, advice, wasCancelled }: Situation): Failure | undefined {
  if (wasCancelled ?? asksToCancel(run)) return { reason: 'Cancelled', message: 'cancelled by spec.cancel' };
  // While the garbage collector orphans the children, they are not to be stopped.
  if (isDeleting(run) && !run.metadata.finalizers?.includes('orphan')) {
    return { reason: 'Cancelled', message: 'the ProjectRun was deleted' };
  }
  if (job ? isDeleting(job) : status.jobUid !== undefined) {
    const name = job?.metadata.name ?? status.jobName ?? '';
    return {
      reason: 'JobDeleted',
      message: `Job "${name}" was deleted before its result was seen; a run's Job is never made again`,
    };
  }
  return advice.find(({ feature, plan }) => plan.failure && !feature.auxiliary)?.plan.failure;
}

function rest({ spec, status, stage, job }: Situation): Step {
  if (stage === 'expired') return { ...unchanged(status), actions: job && remove(jobs, job) };
  return { ...unchanged(status), againAt: expiryOf(spec, status) };
}
