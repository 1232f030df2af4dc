import { asksToCancel } from '../../../../src/api/kinds.js';
import { decide } from '../../../../src/kinds/run/decide.js';
import { makeJob } from '../../../../src/kinds/run/job.js';
import { effectiveSpec } from '../../../../src/kinds/run/spec.js';
import { stageOf, upgradeStatus } from '../../../../src/kinds/run/state.js';
import { emptyCache } from '../../../../src/kube/cache.js';

const EPOCH = Date.parse('2030-01-01T00:00:00Z');

/** Times are seconds after the run's creation. */
export const ms = (seconds: number) => EPOCH + seconds * 1000;
export const at = (seconds: number) => new Date(ms(seconds)).toISOString().replace('.000', '');

const stored = (name: string, uid: string) => ({
  name,
  uid,
  namespace: 'ml',
  resourceVersion: '1',
  creationTimestamp: at(0),
});

export function aRun(spec: any = {}, metadata: any = {}): any {
  return { metadata: { ...stored('train', 'run-uid'), generation: 1, ...metadata }, spec };
}

export function aJob({ conditions = [], spec = {}, status = {}, ...metadata }: any = {}): any {
  const listed = conditions.map((type: string) => ({
    type,
    status: 'True',
    reason: type.startsWith('Fail') ? 'BackoffLimitExceeded' : 'Because',
    lastTransitionTime: at(50),
  }));
  return {
    metadata: { ...stored('train-1', 'job-uid'), ...metadata },
    spec: { backoffLimit: 0, ...spec },
    status: { conditions: listed, ...status },
  };
}

/** A pod whose main container has run since `from`, and until `to` if that is given. */
export function aPod({ from, to, exitCode = 0, reason, resources, ...metadata }: any = {}): any {
  const ran =
    to === undefined
      ? { running: { startedAt: at(from ?? 0) } }
      : { terminated: { startedAt: at(from), finishedAt: at(to), exitCode, reason } };
  const ending = exitCode === 0 ? 'Succeeded' : 'Failed';
  const main = { name: 'main', image: 'img', imageID: 'docker-pullable://img@sha256:abc', restartCount: 0, state: ran };
  return {
    metadata: {
      ...stored(`pod-${from}`, `pod-${from}`),
      creationTimestamp: at(from ?? 0),
      ownerReferences: [{ uid: 'job-uid' }],
      ...metadata,
    },
    spec: { nodeName: 'gpu-1', restartPolicy: 'Never', containers: [{ name: 'main', image: 'img', resources }] },
    status:
      from === undefined
        ? { phase: 'Pending' }
        : { phase: to === undefined ? 'Running' : ending, containerStatuses: [main] },
  };
}

/** Decides for a run at one moment after another, storing each status as the API server would. */
export function timeline(spec: any = {}, metadata: any = {}, status?: object) {
  const run = { ...aRun({ image: 'img', ...spec }, metadata), status };
  return (seconds: number, { edit, job, pods = [], deleted = { pods: [] }, ...seen }: any = {}) => {
    Object.assign(run.spec, edit);
    const input = { run, spec: effectiveSpec(run), status: upgradeStatus(run.status ?? {}), cache: emptyCache };
    const states = run.status?.jobUid ? ['lost', 'present'] : ['absent', 'unrecorded'];
    const isBetween = run.status?.recovery?.restartTime !== undefined;
    const isNext = isBetween && job !== undefined && job.metadata.uid !== run.status.jobUid;
    const child = { state: isNext ? 'unrecorded' : states[Number(job !== undefined)], object: job };
    const attempt: any = {
      jobName: 'train-1',
      child,
      job,
      pods,
      deleted,
      ...(isBetween && !isNext && { isOver: true }),
    };
    const decision = decide({
      ...input,
      now: ms(seconds),
      stage: stageOf(input.spec, input.status, attempt, ms(seconds)),
      attempt,
      isCancelled: asksToCancel(run),
      features: [],
      featureNames: [],
      desiredJob: () => makeJob(input, []),
      ...seen,
    });
    run.status = JSON.parse(JSON.stringify(decision.status));
    const actions = decision.groups.flatMap((group) => group.actions);
    const writes = actions.map(({ verb, resource }) => `${verb} ${resource.kind}`);
    const holding = run.status.conditions.filter((each: any) => each.status === 'True').map((each: any) => each.type);
    return { ...run.status, againAt: decision.againAt, culprit: decision.culprit, actions, writes, holding };
  };
}
