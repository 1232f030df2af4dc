import { asksToCancel, hasEnded, projectRuns, type ProjectRun } from '../../api/kinds.js';
import { CANCEL_ANNOTATION } from '../../api/labels.js';
import { hasStatus } from '../../kube/errors.js';
import { jobs } from '../../kube/resources.js';
import { kueueQueue } from '../../workload/kueue.js';
import { CliError, EXIT, report } from '../output.js';
import type { Session } from '../session.js';
import { suchAs } from '../show/format.js';
import { checkOperator, operatorRemedy } from './operator-check.js';
import { Watcher, watchRuns, type WatchedRun } from './watcher.js';

// Cancelling, suspending and resuming: each is an edit of the run, and is done once the operator has recorded it.

/** Longer than a standby needs to take over from a leader that crashed. */
const RECORD_TIMEOUT_MS = 30_000;

export interface Request {
  /** As in "the cancel of". */
  noun: string;
  patch(run: ProjectRun): { metadata?: object; spec: object };
  /** Why the run needs no such request or, as an error, cannot have it. */
  whyNot?(run: ProjectRun, session: Session): Promise<string | CliError | undefined> | string | undefined;
  /** What came of it, once status shows that. `asked` is the run as the request left it. */
  outcome(watched: WatchedRun, asked: ProjectRun): string | undefined;
}

export const cancellation: Request = {
  noun: 'cancel',
  patch: ({ metadata }) => ({
    metadata: { annotations: { [CANCEL_ANNOTATION]: metadata.uid } },
    spec: { cancel: true },
  }),
  outcome: (watched) => (watched.run.status?.reason === 'Cancelled' ? 'cancelling' : tooLate(watched)),
};

export const resumption: Request = {
  noun: 'resumption',
  patch: () => ({ spec: { suspend: false } }),
  // The operator resumes only what `spec.suspend` holds.
  whyNot: (run) =>
    run.spec.suspend ? undefined : `not held by spec.suspend; it is ${run.status?.reason ?? 'Pending'}`,
  outcome: (watched, asked) => tooLate(watched) ?? (hasSeen(watched, asked) ? 'resuming' : undefined),
};

export const suspension: Request = {
  noun: 'suspension',
  patch: () => ({ spec: { suspend: true } }),
  async whyNot(run, session) {
    if (asksToCancel(run)) return 'already Stopping';
    if (!(await isKueues(run, session))) return undefined;
    return new CliError(`${run.metadata.name} is not suspended: Kueue manages the Job, so deactivate its Workload`);
  },
  outcome(watched, asked) {
    if (!hasSeen(watched, asked)) return tooLate(watched);
    return tooLate(watched) ?? (watched.run.status?.phase === 'Suspended' ? 'Suspended' : 'suspending');
  },
};

/** Kueue may have labelled the Job by itself. Between attempts there is none for it to manage. */
async function isKueues({ status = {} }: ProjectRun, { client, namespace }: Session): Promise<boolean> {
  if (status.jobName === undefined || status.recovery?.restartTime !== undefined) return false;
  const job = await client.find(jobs, { namespace, name: status.jobName }).catch(() => undefined);
  return job !== undefined && kueueQueue(job.metadata) !== undefined;
}

function hasSeen({ run }: WatchedRun, asked: ProjectRun): boolean {
  return (run.status?.observedGeneration ?? 0) >= (asked.metadata.generation ?? 0);
}

function tooLate({ run: { status: { phase } = {} }, deleted }: WatchedRun): string | undefined {
  if (phase === 'Stopping' || hasEnded(phase)) return `already ${phase ?? ''}`;
  return deleted ? 'already deleted' : undefined;
}

export function send({ client }: Session, run: ProjectRun, request: Request): Promise<ProjectRun> {
  const { metadata, spec } = request.patch(run);
  // With the UID, the patch cannot reach a later run of the same name.
  return client.patch(projectRuns, run.metadata, { metadata: { ...metadata, uid: run.metadata.uid }, spec });
}

/** Sends the request for each run that needs it, and returns those as they then are. */
export async function sendToAll(session: Session, runs: ProjectRun[], request: Request): Promise<ProjectRun[]> {
  const asked: ProjectRun[] = [];
  for (const run of runs) {
    const whyNot = hasEnded(run.status?.phase)
      ? tooLate({ run, deleted: false })
      : await request.whyNot?.(run, session);
    const edited = whyNot === undefined ? await sendIfPresent(session, run, request) : undefined;
    if (edited) asked.push(edited);
    else if (whyNot instanceof CliError) process.exitCode = report(whyNot);
    else console.log(`${run.metadata.name}: ${whyNot ?? 'already deleted'}`);
  }
  return asked;
}

async function sendIfPresent(session: Session, run: ProjectRun, request: Request): Promise<ProjectRun | undefined> {
  try {
    return await send(session, run, request);
  } catch (error) {
    // One that was deleted since it was listed must not leave the rest of a sweep running.
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/** Prints what came of each request once status has it, and throws if no operator records one in time. */
export async function awaitRecord(
  session: Session,
  asked: ProjectRun[],
  request: Request,
  timeout = RECORD_TIMEOUT_MS,
): Promise<void> {
  if (asked.length === 0) return;
  const watcher = new Watcher(session);
  const onChange = (watched: WatchedRun): void => {
    const run = left.get(watched);
    const outcome = run && request.outcome(watched, run);
    if (outcome && left.delete(watched)) console.log(`${watched.run.metadata.name}: ${outcome}`);
  };
  const left = new Map(watchRuns(watcher, asked, onChange).map((watched) => [watched, watched.run]));
  if (timeout > RECORD_TIMEOUT_MS) void checkOperator(session, () => [...left.keys()][0]?.run, watcher.signal);
  await watcher.until(() => left.size === 0, timeout).finally(() => watcher.close());
  const [first] = left.values();
  if (!first) return;
  const which = suchAs(left.size, first.metadata.name);
  throw new CliError(
    `no operator has recorded the ${request.noun} of ${which}, and the request stands: ${operatorRemedy(session.namespace)}`,
    EXIT.unknown,
  );
}
