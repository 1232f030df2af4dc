import { condition } from './builders.js';

export const ENDINGS = ['Succeeded', 'Failed', 'Cancelled'];
const PHASES = ['Pending', 'Suspended', 'Running', 'Stopping', ...ENDINGS];

function statusRules(run: any) {
  const { status } = run;
  const isTrue = (type: string) => condition(run, type)?.status === 'True';
  const ended = ENDINGS.includes(status.phase);
  const succeeded = status.phase === 'Succeeded';
  const types = (status.conditions ?? []).map((entry: any) => entry.type);
  return {
    'the phase is a known one': PHASES.includes(status.phase),
    'there is a reason': /^[A-Za-z]/.test(status.reason ?? ''),
    'a failure has a message': status.phase !== 'Failed' || Boolean(status.message),
    'observedGeneration is one that existed':
      status.observedGeneration >= 1 && status.observedGeneration <= run.metadata.generation,
    'no condition is listed twice': new Set(types).size === types.length,
    'Finished is true exactly when the run has ended': isTrue('Finished') === ended,
    'finishTime is set exactly when the run has ended': Boolean(status.finishTime) === ended,
    'Ready is true exactly on success': isTrue('Ready') === succeeded,
    'Stalled is true exactly on any other ending': isTrue('Stalled') === (ended && !succeeded),
    'Reconciling is true exactly until the ending': isTrue('Reconciling') === !ended,
    'success shows as Complete': !succeeded || isTrue('Complete'),
    'any other ending shows as Failed': !ended || succeeded || isTrue('Failed'),
    'Complete and Failed exclude each other': !(isTrue('Complete') && isTrue('Failed')),
    'only a success shows as Complete': succeeded || !isTrue('Complete'),
    'a run that goes on shows no failure':
      ended || status.phase === 'Stopping' || !(isTrue('Failed') || isTrue('FailureTarget')),
    'the history is in order': (status.history ?? []).every(
      ({ attempt }: any, index: number) =>
        attempt > (status.history[index - 1]?.attempt ?? 0) && attempt <= status.attempts,
    ),
    'a running run names its Job': status.phase !== 'Running' || Boolean(status.jobName),
    'only an ending other than success keeps a log tail': !succeeded || !status.logTail,
    'the log tail is at most 4 KiB': Buffer.byteLength(status.logTail ?? '') <= 4096,
  };
}

function transitionRules(before: any, after: any) {
  const kept = (field: string) => before[field] === undefined || before[field] === after[field];
  return {
    'an ending is final': !ENDINGS.includes(before.phase) || ['phase', 'reason', 'finishTime'].every(kept),
    'Stopping leads only to an ending': before.phase !== 'Stopping' || ['Stopping', ...ENDINGS].includes(after.phase),
    'the Job changes only after a restart': kept('jobName') || before.recovery?.restartTime !== undefined,
    'nothing that was used comes back': ['restarts', 'retriesUsed', 'interruptionsUsed'].every(
      (count) => (after.recovery?.[count] ?? 0) >= (before.recovery?.[count] ?? 0),
    ),
    'attempts never goes back': (after.attempts ?? 0) >= (before.attempts ?? 0),
    'startTime is set once': kept('startTime'),
    'observedGeneration never goes back': after.observedGeneration >= before.observedGeneration,
  };
}

/** The rules that this version of a run breaks, given the version before it. */
export function brokenInvariants(run: any, previous?: any) {
  const rules = {
    ...(run.status?.phase && statusRules(run)),
    ...(previous?.status?.phase && transitionRules(previous.status, run.status ?? {})),
  };
  return Object.keys(rules).filter((rule) => !rules[rule]);
}
