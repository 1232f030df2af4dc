import { styleText } from 'node:util';
import truncate from 'cli-truncate';
import widthOf from 'string-width';
import { printable } from '../../workload/diagnosis/messages.js';

/** What matters of the stream that text is laid out for. */
export type Screen = Partial<Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'rows' | 'hasColors'>>;

/** A pipe has no edge. */
export function columnsOf({ isTTY, columns }: Screen): number {
  return isTTY ? columns || 80 : Infinity;
}

export function canRedraw({ isTTY }: Screen): boolean {
  return isTTY === true && process.env.TERM !== 'dumb';
}

const COLOURS = new Map<string, Parameters<typeof styleText>[0]>([
  ['Succeeded', 'green'],
  ['Ready', 'green'],
  ['Failed', 'red'],
  ['NotReady', 'red'],
  ['Running', 'cyan'],
  ['Pending', 'yellow'],
]);

/** `hasColors` goes by `NO_COLOR` and `TERM`. */
export function paintPhase(phase: string, screen: Screen): string {
  const colour = COLOURS.get(phase);
  return colour && screen.isTTY && screen.hasColors?.() ? styleText(colour, phase, { validateStream: false }) : phase;
}

/** Text from the cluster as one line that a terminal only shows. */
export function plain(text: string): string {
  return /^[ -~]*$/.test(text) ? text : printable(text.replace(/[\t\n\r\u2028\u2029]+/g, ' '));
}

export function cut(text: string, width: number): string {
  return widthOf(text) <= width ? text : truncate(text, width);
}

export interface Column<Row> {
  title: string;
  cell(row: Row): string | undefined;
  /** It may be cut down to this width. */
  least?: number;
  /** If cutting is not enough, columns go: the empty ones, then the lowest. One with none stays. */
  priority?: number;
  paint?: (text: string, screen: Screen) => string;
}

const GAP = 2;

/** The lines of a table that fits the screen. As a last resort the widest column is cut. */
export function table<Row>(all: Column<Row>[], rows: Row[], screen: Screen): string[] {
  let columns = all.map((column) => {
    const cells = [plain(column.title), ...rows.map((row) => plain(column.cell(row) ?? '') || '-')];
    const width = cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0);
    return { ...column, cells, width, least: Math.min(width, column.least ?? width) };
  });
  const spare = (): number => columns.reduce((room, { least }) => room - least - GAP, columnsOf(screen) + GAP);
  const optional = columns.filter(({ priority }) => priority !== undefined);
  const worth = ({ cells, priority = 0 }: (typeof columns)[number]): number =>
    cells.some((cell, line) => line > 0 && cell !== '-') ? priority : -1;
  for (const column of optional.sort((a, b) => worth(a) - worth(b)))
    if (spare() < 0) columns = columns.filter((each) => each !== column);
  for (let excess = -spare(); excess > 0; excess--) {
    const widest = columns.reduce((a, b) => (b.least > a.least ? b : a));
    widest.least = Math.max(1, widest.least - 1);
  }

  let room = Math.max(0, spare());
  for (const column of columns.toSorted((a, b) => a.width - a.least - (b.width - b.least))) {
    column.width = Math.min(column.width, column.least + room);
    room -= column.width - column.least;
  }
  return Array.from({ length: rows.length + 1 }, (_, line) =>
    columns
      .map(({ cells, width, paint }) => {
        const text = cut(cells[line] ?? '', width);
        return (paint?.(text, screen) ?? text) + ' '.repeat(width - widthOf(text) + GAP);
      })
      .join('')
      .trimEnd(),
  );
}
