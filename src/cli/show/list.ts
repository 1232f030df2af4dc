import { createLogUpdate } from 'log-update';
import { projectRuns, type ProjectRun } from '../../api/kinds.js';
import { listNames } from '../../workload/diagnosis/messages.js';
import { operatorRemedy, wasNeverTakenUp } from '../follow/operator-check.js';
import { Watcher } from '../follow/watcher.js';
import { printJson, printJsonList, say } from '../output.js';
import { ownerOf, userName } from '../owner.js';
import type { Session } from '../session.js';
import { runColumns, runsTable, sorted, summaryOf, type TableOptions } from './runs-table.js';
import { plain } from './terminal.js';

export interface ListOptions extends TableOptions {
  selector?: string;
  mine?: boolean;
  limit?: number;
  watch?: boolean;
  output?: 'json' | 'name';
}

const REDRAW_MS = 1_000;

/** `projectrun list`. A session with an empty namespace lists them all. */
export async function listRuns(session: Session, options: ListOptions): Promise<void> {
  if (options.watch) return watchList(session, options);
  const runs: ProjectRun[] = [];
  const query = { labelSelector: options.selector };
  for await (const { items } of session.client.pages(projectRuns, session.namespace, { query, timeoutMs: 60_000 }))
    runs.push(...items.filter((run) => isWanted(run, options)).map((run) => trimmed(run, options)));
  const shown = visible(runs, options);
  if (options.output === 'json') printJsonList(shown);
  else if (shown.length > 0) console.log(linesOf(shown, options).join('\n'));
  for (const note of notesOn(runs, shown.length, session, options)) say(note);
}

function isWanted(run: ProjectRun, { mine }: ListOptions): boolean {
  return !mine || ownerOf(run) === userName();
}

function trimmed(run: ProjectRun, { output }: ListOptions): ProjectRun {
  return output === 'json' ? run : summaryOf(run);
}

function visible(runs: ProjectRun[], { sort, limit, output }: ListOptions): ProjectRun[] {
  const { isTTY, rows } = process.stdout;
  // The title, the notes and the prompt need their lines.
  const screenful = isTTY && !output ? Math.max(5, (rows || 24) - 4) : undefined;
  return sorted(runs, sort, Date.now()).slice(0, (limit ?? screenful) || undefined);
}

function linesOf(runs: ProjectRun[], options: ListOptions): string[] {
  if (options.output !== 'name') return runsTable(runs, options, Date.now(), process.stdout);
  return runs.map(({ metadata }) => (options.allNamespaces ? `${metadata.namespace}/${metadata.name}` : metadata.name));
}

function notesOn(
  runs: ProjectRun[],
  shown: number,
  { namespace }: Session,
  { selector, mine, sort }: ListOptions,
): string[] {
  if (runs.length === 0) {
    const which = `${mine ? ` of ${userName()}` : ''}${selector ? ` with ${selector}` : ''}`;
    const where = namespace ? `namespace ${namespace}` : 'any namespace';
    return [`No runs${which} in ${where}${which ? '' : '. Start one with: projectrun run . -- python train.py'}`];
  }
  const lost = runs.find((run) => wasNeverTakenUp(run, Date.now()))?.metadata;
  const metrics = new Set(
    sort?.by === 'metrics' ? runs.flatMap(({ status }) => Object.keys(status?.metrics ?? {})) : [],
  );
  return [
    shown < runs.length && `and ${runs.length - shown} more: --limit 0 shows all`,
    lost && `no operator has taken ${lost.name} up: ${operatorRemedy(lost.namespace)}`,
    sort?.by === 'metrics' &&
      !metrics.has(sort.name ?? '') &&
      `no run has that metric; they have ${listNames(metrics)}`,
  ].flatMap((note) => note || []);
}

/** A terminal gets the table drawn over itself. A pipe gets it once, and then a line for each change. */
async function watchList(session: Session, options: ListOptions): Promise<void> {
  // A watch would try again and again.
  await session.client.list(projectRuns, session.namespace, {
    query: { labelSelector: options.selector, fieldSelector: 'metadata.name=' },
  });
  const watcher = new Watcher(session, (cause) => `lost sight of the runs (${cause})`);
  let onChange: ((run: ProjectRun, gone: boolean, before?: ProjectRun) => void) | undefined = undefined;
  const store = watcher.watch(
    projectRuns,
    { labelSelector: options.selector },
    (...change) => onChange?.(...change),
    (run) => trimmed(run, options),
  );
  void store.synced.then(() => watcher.wake());
  await watcher.until(() => store.version !== '');
  const current = (): ProjectRun[] => [...store.values()].filter((run) => isWanted(run, options));

  if (process.stdout.isTTY && process.env.TERM !== 'dumb' && !options.output) {
    const draw = createLogUpdate(process.stdout, { showCursor: true });
    for (;;) {
      const runs = current();
      const shown = visible(runs, options);
      const lines = shown.length > 0 ? linesOf(shown, options) : [];
      draw([...lines, ...notesOn(runs, shown.length, session, options).map(plain)].join('\n'));
      await watcher.until(() => false, REDRAW_MS);
    }
  }
  const shown = visible(current(), options);
  if (options.output === 'json') for (const run of shown) printJson(run, { onOneLine: true });
  else for (const line of linesOf(shown, options)) console.log(line);
  onChange = (run, gone, before) => {
    if (isWanted(run, options)) printChange(run, gone, before, options);
  };
  await watcher.until(() => false);
}

function printChange(run: ProjectRun, gone: boolean, before: ProjectRun | undefined, options: ListOptions): void {
  const columns = runColumns(options, Date.now());
  const lineOf = (each: ProjectRun): string =>
    columns
      .map((column) => (column.title === 'PHASE' && gone ? 'Deleted' : plain(column.cell(each) ?? '') || '-'))
      .join('  ');
  if (options.output === 'json') printJson(run, { onOneLine: true });
  else if (gone || !before || lineOf(before) !== lineOf(run))
    console.log(options.output ? linesOf([run], options).join('') : lineOf(run));
}
