/** How far a log was read. */
export interface LogPosition {
  /** The timestamp of the last line that was passed on, and how much of the lines that have it: CRI-O gives one to many. */
  time: string;
  length: number;
  /** The highest timestamp that was passed on. It is not always the last. */
  latest: string;
}

/** Longer than any timestamp. */
const LONGEST_HEAD = 64;

/**
 * Takes the timestamps off a log and remembers how far it has got, so that a stream that was cut can be opened again
 * with nothing lost and nothing twice. Text is Latin-1 here, which keeps every byte as it is.
 */
export class LogCursor {
  time?: string;
  private length = 0;
  private latest = '';
  /** How much of the lines at `time` a stream that was opened again has yet to repeat. Undefined once it has caught up. */
  private repeats?: number;
  private hasFoundPlace = false;
  /** The start of a line whose timestamp is not complete yet. */
  private head = '';
  /** How much of the current line to leave out; undefined until its timestamp is complete. */
  private skip?: number;

  /** Hears of each stream's first line, unless that is one which an earlier stream had. `after` is the last that one had. */
  constructor(
    private readonly onStart: (time: string, after?: string) => void = () => undefined,
    from?: LogPosition,
  ) {
    if (from) ({ time: this.time, length: this.length, latest: this.latest } = from);
  }

  get position(): LogPosition | undefined {
    return this.time === undefined ? undefined : { time: this.time, length: this.length, latest: this.latest };
  }

  /** Whether the current stream has had a line of the log, new or not. */
  get hasLines(): boolean {
    return this.hasFoundPlace;
  }

  beginStream(): void {
    [this.repeats, this.hasFoundPlace] = [this.time === undefined ? undefined : this.length, false];
    [this.head, this.skip] = ['', undefined];
  }

  /** Passes on what is new in a chunk of the stream, a line or a part of one at a time. */
  read(chunk: string, onText: (text: string, time: string) => void): void {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf('\n', start) + 1 || chunk.length;
      const text = this.take(chunk.slice(start, end));
      if (text !== '') onText(text, this.time ?? '');
      start = end;
    }
  }

  /** What is new in a whole stream. */
  async *newText(
    chunks: AsyncIterable<string> | Iterable<string>,
    shown: (text: string, time: string) => string = (text) => text,
  ): AsyncGenerator<string> {
    this.beginStream();
    for await (const chunk of chunks) {
      let fresh = '';
      this.read(chunk, (text, time) => (fresh += shown(text, time)));
      yield fresh;
    }
  }

  private take(piece: string): string {
    const endsLine = piece.endsWith('\n');
    let text = piece;
    if (this.skip === undefined) {
      this.head += piece;
      const space = this.head.slice(0, LONGEST_HEAD).indexOf(' ');
      if (space < 0 && !endsLine && this.head.length < LONGEST_HEAD) return '';
      this.skip = this.beginLine(this.head.slice(0, Math.max(0, space)));
      [text, this.head] = [this.head.slice(space + 1), ''];
    }
    const fresh = text.slice(this.skip);
    this.length += fresh.length;
    if (this.repeats !== undefined && this.skip < Infinity) this.repeats = Math.max(0, this.repeats - text.length);
    this.skip = endsLine ? undefined : Math.max(0, this.skip - text.length);
    return fresh;
  }

  /** Returns how much of this line to leave out. */
  private beginLine(time: string): number {
    // A line with no timestamp is the kubelet's own, such as "unable to retrieve container logs", or the rest of an old one.
    if (!/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+][\d:]+)$/.test(time)) return Infinity;
    const isRepeat = this.repeats !== undefined && time <= this.latest;
    if (!this.hasFoundPlace && !isRepeat) this.onStart(time, this.time);
    this.hasFoundPlace = true;
    if (this.repeats !== undefined && time === this.time) return this.repeats;
    // Standard output and error can be out of order, so an earlier time is new once all that was passed on has come again.
    if (isRepeat && (this.repeats !== 0 || this.length === 0)) return Infinity;
    this.repeats = undefined;
    if (time > this.latest) this.latest = time;
    if (time !== this.time) [this.time, this.length] = [time, 0];
    return 0;
  }
}
