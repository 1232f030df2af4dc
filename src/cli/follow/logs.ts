import { hasEnded, type ProjectRun } from '../../api/kinds.js';
import { ROLE_LABEL, RUN_UID_LABEL } from '../../api/labels.js';
import { hasStatus, messageOf } from '../../kube/errors.js';
import { pods, type Query } from '../../kube/resources.js';
import { CliError, say } from '../output.js';
import { getRun, type Session } from '../session.js';
import { containerRunsOf, LogPrinter, type LogChoice } from './log-printer.js';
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
  const unfinished = (): ReturnType<typeof containerRunsOf> =>
    printer.unfinished(containerRunsOf(store.values(), choice));
  // A stream from a node that has died would stay open after the run.
  const over = new AbortController();
  const abort = (): void => over.abort();
  watcher.until(() => isOver(watched)).then(() => setTimeout(abort, 2000).unref(), abort);

  let failures = 0;
  for (;;) {
    await watcher.until(() => isOver(watched) || unfinished().length > 0);
    const [attempt] = unfinished();
    if (!attempt || isOver(watched)) return;
    try {
      await printer.print(attempt, over.signal);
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
  if (run.status && !(printer.hasRead && (choice.container ?? choice.rank) !== undefined))
    printer.printTail(run.status);
}

export async function showLogs(
  session: Session,
  name: string,
  options: LogChoice & { follow?: boolean },
): Promise<void> {
  let watched: WatchedRun = { run: await getRun(session, name), deleted: false };
  checkRank(watched.run, options);
  const printer = new LogPrinter(session.client);
  if (options.follow && !isOver(watched)) {
    const watcher = new Watcher(session);
    [watched = watched] = watchRuns(watcher, [watched.run], progressPrinter());
    await streamLogs(watcher, watched, printer, options).finally(() => watcher.close());
  }
  const { run } = watched;
  await printRest(session, run, printer, options);
  if (printer.hasRead || run.status?.logTail) return;
  say(`${whyNoLog(run)}; ${stateOf(watched)}`);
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
