import { setTimeout as sleep } from 'node:timers/promises';
import { hasEnded, type ProjectRun } from '../../api/kinds.js';
import { ROLE_LABEL, RUN_UID_LABEL } from '../../api/labels.js';
import { effectiveSpec } from '../../kinds/run/spec.js';
import { hasStatus, messageOf } from '../../kube/errors.js';
import { pods, type Query } from '../../kube/resources.js';
import { attemptOfPod, orderOfPod } from '../../workload/logs/pods.js';
import { CliError, say } from '../output.js';
import { getRun, type Session } from '../session.js';
import { containerRunsOf, LogPrinter, type LogChoice } from './log-printer.js';
import { RestartLines } from './restarts.js';
import { findStoredLogs } from './stored-logs.js';
import { isOver, progressPrinter, stateOf, Watcher, watchRuns, type WatchedRun } from './watcher.js';

function podsOf({ metadata }: ProjectRun): Query {
  return { labelSelector: `${RUN_UID_LABEL}=${metadata.uid},${ROLE_LABEL}=main` };
}

/** Prints logs as they come, until the run is over. */
export async function streamLogs(
  watcher: Watcher,
  watched: WatchedRun,
  printer: LogPrinter,
  choice: LogChoice,
): Promise<void> {
  await watcher.checkAccess(pods);
  const store = watcher.watch(pods, podsOf(watched.run));
  const listing = { isDone: false };
  void store.synced.then(() => {
    listing.isDone = true;
    watcher.wake();
  });
  const unfinished = (): ReturnType<typeof containerRunsOf> =>
    printer.unfinished(containerRunsOf(store.values(), choice));
  let failures = 0;
  for (;;) {
    await watcher.until(
      () => isOver(watched) || unfinished().length > 0 || (listing.isDone && printer.restarts.hasNew),
    );
    if (isOver(watched)) return;
    const [attempt] = unfinished();
    if (!attempt) {
      printer.restarts.tellNew();
      continue;
    }
    const isOvertaken = (): boolean =>
      !attempt.ended && unfinished().some(({ pod }) => attemptOfPod(pod) > attemptOfPod(attempt.pod));
    try {
      await whileWanted(
        watcher,
        printer,
        () => isOver(watched) || isOvertaken(),
        (signal) => printer.print(attempt, signal),
      );
      failures = 0;
    } catch (error) {
      if (hasStatus(error, 403)) throw error;
      if (++failures === 3) say(`warning: cannot read the log of ${attempt.pod.metadata.name}: ${messageOf(error)}`);
      // A log that cannot be read must not hide those of later attempts.
      if (failures >= 3 && unfinished().length > 1) printer.skip(attempt);
    }
    await watcher.until(() => isOver(watched) || unfinished()[0]?.pod !== attempt.pod, 1000);
  }
}

/** A stream from a node that has died stays open, so it is cut once it is past and has brought nothing for a while. */
async function whileWanted(
  watcher: Watcher,
  printer: LogPrinter,
  isPast: () => boolean,
  read: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const [cut, reading] = [new AbortController(), { isDone: false }];
  const cutWhenPast = async (): Promise<void> => {
    await watcher.until(() => reading.isDone || isPast());
    do await sleep(2000, undefined, { ref: false });
    while (!reading.isDone && (performance.now() - printer.heardAt < 2000 || process.stdout.writableNeedDrain));
  };
  const abort = (): void => cut.abort();
  cutWhenPast().then(abort, abort);
  await read(cut.signal).finally(() => {
    reading.isDone = true;
    watcher.wake();
  });
}

/** Prints what there is and has not been printed. It lists the pods afresh, as a watch may lag behind the run's. */
export async function printRest(
  session: Session,
  run: ProjectRun,
  printer: LogPrinter,
  choice: LogChoice,
): Promise<void> {
  const found = await session.client.list(pods, session.namespace, { query: podsOf(run) });
  for (const attempt of printer.unfinished(containerRunsOf(found, choice))) {
    await printer.print(attempt).catch((error: unknown) => {
      if (hasStatus(error, 403) || !run.status?.logTail) throw error;
      say(`warning: cannot read the log of ${attempt.pod.metadata.name}: ${messageOf(error)}`);
    });
  }
  printer.restarts.tellNew();
  if (run.status && !(printer.hasRead && (choice.container ?? choice.rank) !== undefined))
    printer.printTail(run.status);
}

export async function showLogs(
  session: Session,
  name: string,
  options: LogChoice & { follow?: boolean },
): Promise<void> {
  const found: WatchedRun = { run: await getRun(session, name), deleted: false };
  checkRank(found.run, options);
  const watcher = options.follow && !isOver(found) ? new Watcher(session) : undefined;
  const [watched = found] = watcher ? watchRuns(watcher, [found.run], progressPrinter()) : [];
  const printer = new LogPrinter(session.client, new RestartLines(watched));
  if (options.container === undefined) await printStored(session, watched.run, printer, options);
  if (watcher) await streamLogs(watcher, watched, printer, options).finally(() => watcher.close());
  const { run } = watched;
  await printRest(session, run, printer, options);
  if (printer.hasRead || run.status?.logTail) return;
  say(`${whyNoLog(run)}; ${stateOf(watched)}`);
}

/** Prints the logs that MLflow has. Each is followed by what only its pod has, so that the attempts stay in order. */
async function printStored(session: Session, run: ProjectRun, printer: LogPrinter, choice: LogChoice): Promise<void> {
  if (!effectiveSpec(run).tracking?.logs) return;
  const warn = (error: unknown): never[] => {
    const remedy = 'set MLFLOW_TRACKING_URI, with any credentials, to the server as you reach it';
    say(`warning: cannot read the logs that are stored in MLflow: ${messageOf(error)}; ${remedy}`);
    return [];
  };
  const stored = await findStoredLogs(run, choice.rank ?? 0).catch(warn);
  if (stored.length === 0) return;
  for (const warning of run.status?.warnings ?? [])
    if (warning.startsWith('tracking.logs: ')) say(`warning: ${warning}`);
  const found = await session.client.list(pods, session.namespace, { query: podsOf(run) });
  const ended = containerRunsOf(found, choice).filter((each) => each.ended);
  for (const log of stored) {
    const earlier = printer.unfinished(ended).filter(({ pod }) => orderOfPod(pod) < log.pod);
    // One that cannot be read now is tried again with the rest.
    for (const each of earlier) await printer.print(each).catch(() => undefined);
    await printer.printStored(log).catch(warn);
  }
}

function whyNoLog({ status }: ProjectRun): string {
  if (!hasEnded(status?.phase)) return 'no log yet';
  return status?.jobName ? 'no log is left' : 'no log: the program never started';
}

function checkRank({ spec, status }: ProjectRun, { rank }: LogChoice): void {
  if (!rank || (spec.templateRef && !status?.resolvedSpec)) return;
  const { torch, jobTemplate } = status?.resolvedSpec ?? spec;
  const job = jobTemplate?.spec as { completionMode?: string; completions?: number } | undefined;
  const ranks = torch?.nodes ?? (job?.completionMode === 'Indexed' ? job.completions : undefined) ?? 1;
  if (rank >= ranks) throw new CliError(`the run has no rank ${rank}: its highest is ${ranks - 1}`);
}
