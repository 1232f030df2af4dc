import { hasEnded, type ProjectRun } from '../../api/kinds.js';
import { oneLine } from '../../run/diagnosis/text.js';
import { EXIT } from '../errors.js';
import type { WatchedRun } from './watched-run.js';

/** Our own words go to standard error, so that standard output is the program's alone. */
export function say(text: string): void {
  console.error(oneLine(text));
}

export function stateOf({ run: { metadata, status = {} }, deleted }: WatchedRun): string {
  const { phase = 'Pending', reason, message } = status;
  if (deleted && !hasEnded(phase)) return `${metadata.name}: deleted before it ended`;
  const why = reason && reason !== phase ? ` (${reason})` : '';
  const more = message && message !== phase.toLowerCase() ? `: ${message}` : '';
  return oneLine(`${metadata.name}: ${phase}${why}${more}`);
}

export function exitCodeOf(runs: ProjectRun[]): number {
  return runs.every(({ status }) => status?.phase === 'Succeeded') ? EXIT.succeeded : EXIT.failed;
}

/** Tells each warning and address once, and each change of state but the ending. */
export function narrator(): (watched: WatchedRun) => void {
  const told = new Set<string>();
  let lastState: string | undefined;
  return (watched) => {
    const { phase, reason, warnings = [], tracking, tensorboard } = watched.run.status ?? {};
    const { name, namespace } = watched.run.metadata;
    const news = warnings.map((warning) => `warning: ${warning}`);
    if (tracking?.url) news.push(`MLflow: ${tracking.url}`);
    // The viewer's own address is of use only inside the cluster.
    if (tensorboard?.url) news.push(`TensorBoard: projectrun tensorboard -n ${namespace} ${name}`);
    for (const line of news.filter((each) => !told.has(each))) {
      told.add(line);
      say(line);
    }
    if (!phase || hasEnded(phase) || watched.deleted) return;
    // While all is well, further words would only break into the program's output.
    const state = reason === 'Running' ? `${name}: Running` : stateOf(watched);
    if (state !== lastState && !(reason === 'Starting' && told.has(state))) say(state);
    told.add((lastState = state));
  };
}
