import { condition } from '../harness/builders.js';
import { brokenInvariants, ENDINGS } from '../harness/invariants.js';
import { type Life, type Record, type Trace, versionOf } from './record.js';

const holds = (object: any, type: string) => condition(object, type)?.status === 'True';
const everHeld = (job: Life, type: string) => job.versions.some((version) => holds(version, type));
const hasEnded = (pod: any) => ['Succeeded', 'Failed'].includes(pod.status.phase);
const broken = (rules: object) => Object.entries(rules).flatMap(([rule, kept]) => (kept ? [] : rule));

/** The count can rise only when a worker is made. */
function mostWorkersAtOnce(trace: Trace) {
  const workers = trace.all('Pod', 'worker');
  const counts = (pod: any) => pod && !pod.metadata.deletionTimestamp && !hasEnded(pod);
  const countAt = (version: number) => workers.filter((worker) => counts(worker.at(version))).length;
  return Math.max(0, ...workers.map((worker) => countAt(versionOf(worker.versions[0]))));
}

function brokenInHistory(trace: Trace) {
  const { versions } = trace.run;
  const jobs = trace.all('Job', 'main');
  const ending = versions.find((run) => ENDINGS.includes(run.status?.phase));
  const wasStopped = versions.some((run) => run.status?.phase === 'Stopping') || ending?.status.phase === 'Cancelled';
  const runsAtOrAfter = (pod: Life, version: number) =>
    [
      pod.at(version),
      ...pod.versions.filter((later) => versionOf(later) > version && versionOf(later) < pod.goneAt),
    ].some((state) => state?.status.phase === 'Running');
  // A Job controller that lags can make a pod for a Job that is gone. No operator can rule that out.
  const isLate = ({ versions: [first] }: Life, version: number) =>
    versionOf(first) > version &&
    trace
      .all('Job')
      .some((job) => job.goneAt < version && job.last.metadata.uid === first.metadata.ownerReferences?.[0]?.uid);
  const outlives = (pod: Life, version: number) => runsAtOrAfter(pod, version) && !isLate(pod, version);
  const pins = (pick: (status: any) => unknown) => new Set(versions.map((run) => pick(run.status)).filter(Boolean));
  return [
    ...versions.flatMap((run, index) => brokenInvariants(run, versions[index - 1])),
    ...broken({
      'a run makes at most one Job': jobs.length <= 1,
      'a run succeeds only if its Job did':
        ending?.status.phase !== 'Succeeded' || jobs.some((job) => everHeld(job, 'SuccessCriteriaMet')),
      'no pod runs once a stopped run has ended':
        !ending || !wasStopped || !trace.all('Pod').some((pod) => outlives(pod, versionOf(ending))),
      'there are never more workers than were asked for':
        mostWorkersAtOnce(trace) <= Math.max(0, ...versions.map((run) => run.spec.ray?.workerGroups[0].replicas ?? 0)),
      'the commit is pinned once': pins((status) => status?.source?.commit).size <= 1,
      'the built image is pinned once': pins((status) => status?.build?.image).size <= 1,
    }),
  ];
}

function leftOver(trace: Trace) {
  const present = (lives: Life[]) => lives.filter((life) => !life.gone).map((life) => life.last);
  const jobs = present(trace.all('Job'));
  return broken({
    'no pod is left running': present(trace.all('Pod')).every(hasEnded),
    'no Job is left unfinished': jobs.every((job) => holds(job, 'Complete') || holds(job, 'Failed')),
    'no Job keeps a finalizer': jobs.every((job) => !job.metadata.finalizers),
    'no pod keeps a finalizer': present(trace.all('Pod')).every((pod) => !pod.metadata.finalizers),
    'a deleted run leaves nothing': !trace.run.gone || present(trace.children).length === 0,
  });
}

function report(record: Record, check: (trace: Trace) => string[]) {
  return [...record.traces.values()].flatMap((trace) => {
    const rules = [...new Set(check(trace))];
    const name = trace.run.last?.metadata.name ?? 'a build';
    return rules.length > 0 ? `${name} broke "${rules.join('", "')}":\n${String(trace)}` : [];
  });
}

/** The promises that were broken at any moment so far, each with the run's history. */
export function brokenPromises(record: Record) {
  if (record.gap) throw new Error('The record is incomplete', { cause: record.gap });
  return report(record, brokenInHistory);
}

/** What has yet to be cleaned up, given that every run has ended. */
export const leftOvers = (record: Record) => report(record, leftOver);
