import type { ProjectRun } from '../../api/kinds.js';
import type { Condition } from '../../kube/conditions.js';
import { messageOf } from '../../kube/errors.js';
import { lacksOnlyValues } from '../../tracking/problem.js';
import type { Session } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';
import { LogPrinter } from './log-printer.js';
import { printRest, streamLogs } from './logs.js';
import { Observer } from './observer.js';
import { exitCodeOf, narrator, say, stateOf } from './report.js';
import { isOver, type WatchedRun, watchRuns } from './watched-run.js';

const operatorPatienceMs = 10_000;
const trackingPatienceMs = 5_000;
const passingReasons = new Set<string | undefined>(['Syncing', 'WaitingForPods']);

/** Says why the run waits, streams its logs, and returns its exit status. */
export async function followRun(session: Session, run: ProjectRun): Promise<number> {
  // Stands if the program is cut short, as by a closed pipe.
  process.exitCode = EXIT.unknown;
  const observer = new Observer(session);
  const [watched = { run, deleted: false }] = watchRuns(observer, [run], narrator());
  const printer = new LogPrinter(session.client);
  const silence = setTimeout(() => {
    if (!watched.run.status?.phase) say(`no operator has taken the run up yet: is one watching ${session.namespace}?`);
  }, operatorPatienceMs);
  // The result does not depend on the logs.
  let warned = false;
  const withoutLogs = (error: unknown): void => {
    if (error instanceof CliError) throw error;
    if (!warned) say(`warning: cannot show the logs: ${messageOf(error)}`);
    warned = true;
  };
  try {
    await streamLogs(observer, watched, printer, {}).catch(withoutLogs);
    await observer.until(() => isOver(watched));
    if (watched.run.status?.jobName) await printRest(session, watched.run, printer, {}).catch(withoutLogs);
    else sayHelpersTail(watched.run);
    await awaitTracking(observer, watched);
  } finally {
    clearTimeout(silence);
    observer.close();
  }
  say(stateOf(watched));
  return exitCodeOf([watched.run]);
}

/** With no Job, the tail is Git's or the builder's: not the program's output, and often all in the message. */
function sayHelpersTail({ status: { logTail = '', message = '' } = {} }: ProjectRun): void {
  const lines = logTail.split('\n').filter((line) => line.trim());
  if (lines.every((line) => message.includes(line.trim()))) return;
  say('--- the end of the log, as kept in the status ---');
  for (const line of lines) say(line);
}

/** So that a script that reads MLflow next finds the ending there. */
async function awaitTracking(observer: Observer, watched: WatchedRun): Promise<void> {
  const behind = (): Condition | undefined =>
    watched.run.status?.conditions?.find(({ type, status }) => type === 'Tracked' && status !== 'True');
  await observer.until(() => watched.deleted || !passingReasons.has(behind()?.reason), trackingPatienceMs);
  const { reason, message } = behind() ?? {};
  if (!message || !watched.run.status?.tracking?.runId) return;
  say(`warning: ${lacksOnlyValues({ reason }) ? message : `MLflow does not have the ending yet: ${message}`}`);
}
