import type { MetricsSpec } from '../../api/metrics.js';

/** A value that a line reports. `step` is the one that the line gives with it, if any. */
export interface Report {
  name: string;
  value: number;
  step?: number;
}

/** What one line says, or one redrawing of a progress bar. */
export interface Line {
  reports: Report[];
  /** The last step on it. */
  step?: number;
  /** Its timestamp. */
  time: string;
}

/** A longer line is read in pieces. */
const LONGEST_PIECE = 16 * 1024;
/** Longer than any one report. */
const REPORT_LENGTH = 512;
/** Just after a number, a line can be cut without splitting a report. */
const AFTER_NUMBER = /^[^]*(?:\d|nan|inf)(?=,? |[|}\])%])/i;

// eslint-disable-next-line no-control-regex
const COLOURS = /\x1b\[[\d;?]{0,32}[A-Za-z]/g;

/** A comma counts only between thousands. */
const DIGITS = String.raw`[1-9]\d{0,2}(?:,\d{3}){1,5}(?!\d)(?:\.\d{0,40})?|\d{1,40}(?!,\d)(?:\.\d{0,40})?|\.\d{1,40}`;
/** tqdm prints `nan.0`. */
const NON_FINITE = String.raw`(?:nan|NaN|NAN|[iI]nf(?:inity)?|INF)(?:\.0)?`;
/** Neither a part of `1.2.3` or `12:30:01`, nor of `1.5k` or `0x1f`. */
const NUMBER = String.raw`([-+]?(?:(?:${DIGITS})(?:[eE][-+]?\d{1,4})?(?=(?:m?s)?(?!\w|[.:]\d))(?!(?<=\.)\d)|${NON_FINITE}(?!\w)))`;
/** As in `tensor([0.5])`, `np.float64(0.5)` or `'0.5'`. */
const WRAPPING = String.raw`(?:(?:tensor|(?:np|numpy)\.[a-z]+\d*|[aA]rray|tf\.Tensor)\(\[?)?\\?["']?`;
const QUALIFIERS = 'val|valid|validation|dev|eval|evaluation|test|testing|best|per'.replace(
  /\w/g,
  (letter) => `[${letter}${letter.toUpperCase()}]`,
);
/** What would make a name the end of a longer one. `val loss` and `time per epoch` are, though `epoch 3 loss` is not. */
const LONGER_NAME = String.raw`[\p{L}\p{N}_/@-]|[\p{L}\p{N}_]\.|\b(?:${QUALIFIERS})(?::|:?[ \t]{1,8})`;
/** The start of a line, or the end of what a logger puts before it. */
const LINE_START = String.raw`(?:^|[-:|[\]] ?|\b(?:info|debug) {1,8})`;

/** Finds the values of some names in a log, in whatever chunks it comes. Text is Latin-1, as `LogCursor` gives it. */
export class Scanner {
  private readonly names: ReadonlySet<string>;
  private readonly mentions: RegExp;
  private readonly report: RegExp;
  private readonly heading?: RegExp;
  private readonly dangling: RegExp;
  private pending = '';
  private time = '';
  /** The end of the last line, if that was a name whose value may have been wrapped onto this one. */
  private carried = '';

  constructor(
    private readonly spec: MetricsSpec,
    private readonly onLine: (line: Line) => void,
  ) {
    this.names = new Set(spec.names);
    const all = [...spec.names, ...(spec.step === undefined ? [] : [spec.step])];
    const anyName = all.map(escapeRegExp).join('|');
    this.mentions = new RegExp(all.map((name) => escapeRegExp(Buffer.from(name).toString('latin1'))).join('|'), 'i');
    // Of two names that end alike, the longer begins first, and so takes the value.
    const name = String.raw`(?:["'](${anyName})\\?["']|(?<!${LONGER_NAME})(${anyName}))`;
    this.report = new RegExp(String.raw`${name}[ \t]{0,32}[=:][ \t]{0,200}${WRAPPING}${NUMBER}`, 'gu');
    this.dangling = new RegExp(String.raw`(?<!${LONGER_NAME})(?:${anyName}):$`, 'u');
    // Keras prints `Epoch 3/10`, and Lightning `Epoch 3:`.
    const step = spec.step && escapeRegExp(spec.step);
    const [first, ofTotal] = [
      String.raw`:? \[? {0,8}(\d{1,15})(?=[\]:,/ ]|$)`,
      String.raw` \[? {0,8}(\d{1,15}) ?/ ?\d`,
    ];
    if (step)
      this.heading = new RegExp(String.raw`(?<=${LINE_START})(?<!\w-)${step}${first}|(?<=\s)${step}${ofTotal}`, 'iu');
  }

  /** How many of the last bytes belong to a line that is not complete. */
  get unread(): number {
    return this.pending.length;
  }

  write(text: string, time: string): void {
    if (time !== this.time) this.flush();
    this.time = time;
    for (const [index, part] of text.split(/[\r\n]/).entries()) {
      if (index > 0) this.flush();
      this.pending += part;
      while (this.pending.length >= LONGEST_PIECE) this.cut();
    }
  }

  /** The line has ended. */
  flush(): void {
    if (this.pending !== '') this.scan(this.pending);
    this.pending = '';
  }

  /** The rest of the line is lost, so its last number may be cut short. */
  discard(): void {
    this.pending = this.carried = '';
  }

  private cut(): void {
    const from = LONGEST_PIECE - 2 * REPORT_LENGTH;
    const end = from + (AFTER_NUMBER.exec(this.pending.slice(from, LONGEST_PIECE))?.[0].length ?? REPORT_LENGTH);
    this.scan(this.pending.slice(0, end));
    this.pending = this.pending.slice(end);
  }

  private scan(raw: string): void {
    // Rich wraps Lightning's bar at any space, and indents the rest.
    const carried = raw.startsWith(' '.repeat(8)) ? this.carried : '';
    this.carried = '';
    if (carried === '' && !this.mentions.test(raw)) return;
    const decoded = /[\x80-\xff]/.test(raw) ? Buffer.from(raw, 'latin1').toString() : raw;
    const text = (carried + decoded.replace(COLOURS, '')).trim();
    if (text.endsWith(':')) this.carried = this.dangling.exec(text)?.[0] ?? '';
    const { reports, step } = this.valuesIn(text);
    if (reports.length > 0 || step !== undefined) this.onLine({ reports, step, time: this.time });
  }

  private valuesIn(text: string): Omit<Line, 'time'> {
    const [, atStart, ofTotal] = this.heading?.exec(text) ?? [];
    let step = (atStart ?? ofTotal) === undefined ? undefined : Number(atStart ?? ofTotal);
    let firstStep = step;
    const reports: Report[] = [];
    for (let match; (match = this.report.exec(text));) {
      const [name, value] = [match[1] ?? match[2] ?? '', numberOf(match[3] ?? '')];
      if (name === this.spec.step && Math.abs(value) <= Number.MAX_SAFE_INTEGER) step = value;
      firstStep ??= step;
      if (this.names.has(name)) reports.push({ name, value, step });
    }
    // Hugging Face prints the epoch last.
    for (const report of reports) report.step ??= firstStep;
    return { reports, step };
  }
}

function numberOf(text: string): number {
  if (!/n/i.test(text)) return Number(text.replaceAll(',', ''));
  if (/nan/i.test(text)) return NaN;
  return text.startsWith('-') ? -Infinity : Infinity;
}

function escapeRegExp(text: string): string {
  return text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&');
}
