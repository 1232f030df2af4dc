import { oneLine } from '../diagnosis/text.js';
import { makeJob } from '../job/make.js';
import type { Situation } from '../situation.js';
import { specDigest } from '../spec.js';
import { suspensionWarnings } from './suspension.js';
import { explainTrouble } from './trouble.js';

const MOST_WARNINGS = 32;
/** A warning of the moment begins with its topic, a capitalized word. A lasting one begins with a field's path. */
const OF_THE_MOMENT = /^[A-Z][\w ]*: /;

/** What was not applied, found once when the Job is recorded; and the troubles of the moment, found anew each time. */
export function warningsFor(situation: Situation): string[] | undefined {
  const { status, job, advice, trouble, stage } = situation;
  const names = advice.map(({ feature }) => `${feature.name}: `);
  const isLasting = (warning: string): boolean =>
    !OF_THE_MOMENT.test(warning) && !names.some((name) => warning.startsWith(name));
  const lasting =
    job && status.jobUid === undefined ? unapplied(situation) : (status.warnings?.filter(isLasting) ?? []);

  // Before the Job exists and while it stops, a trouble is the run's message.
  const isTold = stage === 'preparing' || stage === 'stopping';
  const ofFeatures = advice.flatMap(({ feature, plan, trouble: failed }) => {
    const untold = failed && (feature.auxiliary ?? !isTold) ? [explainTrouble(failed).message] : [];
    return [...(plan.warnings ?? []), ...untold].map((warning) => `${feature.name}: ${warning}`);
  });
  const ofJob = [
    ...suspensionWarnings(situation),
    ...editWarnings(situation),
    ...(trouble?.action && !isTold ? [explainTrouble(trouble).message] : []),
  ];

  const all = [...lasting, ...ofJob.map((warning) => `Job: ${warning}`), ...ofFeatures];
  return all.length > 0 ? all.slice(0, MOST_WARNINGS).map(oneLine) : undefined;
}

function editWarnings({ run, spec, status }: Situation): string[] {
  const isEdited = run.metadata.generation !== 1 && status.specDigest && status.specDigest !== specDigest(run.spec);
  if (!isEdited) return [];
  // These go on reading the spec after the Job is made.
  const readers = [
    spec.ray?.workerGroups?.length && 'Ray workers made since',
    spec.tensorboard && 'the TensorBoard',
    spec.tracking && 'the MLflow run',
  ].filter(Boolean);
  const effect = readers.length > 0 ? `which misses the Job but can reach ${readers.join(' and ')}` : 'to no effect';
  return [`the spec was edited after the Job was made, ${effect}; undo the edit, or create a run under a new name`];
}

function unapplied(situation: Situation): string[] {
  if (!situation.spec.jobTemplate && situation.advice.length === 0) return [];
  try {
    return makeJob(
      situation,
      situation.advice.map(({ feature }) => feature),
    ).warnings;
  } catch {
    // The Job exists, and must be recorded whatever became of what it was made from.
    return [];
  }
}
