import { create } from '../../kube/actions.js';
import { jobs } from '../../kube/resources.js';
import { sameJson } from '../../kube/same.js';
import type { Finding } from '../diagnosis/finding.js';
import type { FeatureStatus } from '../feature.js';
import { makeJob } from '../job/make.js';
import type { Advice, Situation } from '../situation.js';
import { pending, type Step } from './step.js';
import { beginStop } from './stop.js';
import { SUSPENDED } from './suspension.js';
import { explainTrouble } from './trouble.js';

const starting = (message: string): Finding => ({ reason: 'Starting', message });

/** The way to the Job, for a run that has none. */
export function prepare(situation: Situation): Step {
  const { run, spec, status, unresolved, advice } = situation;
  const required = advice.filter(({ feature }) => !feature.auxiliary);
  const troubles = [situation.trouble, ...required.map(({ trouble }) => trouble)].filter((each) => each !== undefined);
  const findings = [...troubles.map(explainTrouble), ...required.flatMap(({ plan }) => plan.hold ?? [])];
  const obstacle = findings.find(({ fatal }) => fatal) ?? findings[0];

  if (obstacle?.fatal) return halt(situation, obstacle);
  if (unresolved?.merged)
    return {
      ...(spec.suspend ? SUSPENDED : pending(starting('applying the template'))),
      fields: { resolvedSpec: unresolved.merged },
    };
  if (spec.suspend) return SUSPENDED;
  if (obstacle) return pending(obstacle);
  if (unresolved) {
    const message = `ProjectRunTemplate "${run.spec.templateRef?.name ?? ''}" does not exist in this namespace`;
    return pending({ reason: 'WaitingForTemplate', message });
  }
  if (!required.every((each) => isSettled(each, status))) return pending(starting('getting ready to start'));
  try {
    return pending(starting('creating the Job'), [
      create(
        jobs,
        makeJob(
          situation,
          advice.map(({ feature }) => feature),
        ).job,
      ),
    ]);
  } catch (error) {
    return halt(situation, explainTrouble({ error }));
  }
}

function halt(situation: Situation, { reason, message, fatal }: Finding): Step {
  return fatal ? beginStop(situation, { reason, message }) : pending({ reason, message });
}

/** A feature shapes the Job from stored status, and from children that exist. */
function isSettled({ plan }: Advice, status: FeatureStatus): boolean {
  const entries = Object.entries(plan.status ?? {}) as [keyof FeatureStatus, unknown][];
  return !plan.actions?.length && entries.every(([key, value]) => sameJson(value, status[key]));
}
