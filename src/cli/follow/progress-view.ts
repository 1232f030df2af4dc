import { createLogUpdate } from 'log-update';
import { say } from '../output.js';
import { progressLine } from './results.js';
import { stateOf, type WatchedRun } from './watcher.js';

const REDRAW_MS = 1_000;

/** Shows on standard error how the runs that are left are doing. */
export interface ProgressView {
  onChange(watched: WatchedRun): void;
  /** Call it before printing anything else. */
  clear(): void;
  close(): void;
}

export function progressView(left: ReadonlySet<WatchedRun>): ProgressView {
  return process.stderr.isTTY && process.env.TERM !== 'dumb' ? bars(left) : plainLines();
}

/** A line for each run, drawn over the last. */
function bars(left: ReadonlySet<WatchedRun>): ProgressView {
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  const lineOf = (watched: WatchedRun): string =>
    (watched.run.status?.reason === 'Running' ? progressLine(watched.run, Date.now(), true) : undefined) ??
    stateOf(watched);
  const redraw = (): void => {
    const room = Math.max(1, (process.stderr.rows || 24) - 2);
    const lines = [...left].slice(0, room).map((watched) => lineOf(watched).slice(0, process.stderr.columns || 80));
    if (left.size > room) lines.push(`and ${left.size - room} more`);
    if (lines.length > 0) draw(lines.join('\n'));
  };
  const timer = setInterval(redraw, REDRAW_MS).unref();
  redraw();
  return {
    onChange: () => undefined,
    clear: () => draw.clear(),
    close() {
      clearInterval(timer);
      draw.clear();
    },
  };
}

/** A line whenever a run's values change. */
function plainLines(): ProgressView {
  const told = new WeakMap<WatchedRun, string | undefined>();
  return {
    onChange(watched) {
      const values = progressLine(watched.run, Infinity);
      if (values !== told.get(watched) && values) say(progressLine(watched.run, Date.now()) ?? '');
      told.set(watched, values);
    },
    clear: () => undefined,
    close: () => undefined,
  };
}
