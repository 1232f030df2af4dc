/**
 * Takes the timestamps off a log and remembers how far it has got, so that a stream that was cut can be opened again
 * with nothing lost and nothing twice. Text is Latin-1 here, which keeps every byte as it is.
 */
export class LogCursor {
  /** The timestamp of the last line that was passed on, and how much of that line. */
  time?: string;
  private length = 0;
  private catchingUp = false;
  /** The start of a line whose timestamp is not complete yet. */
  private head = '';
  /** How much of the current line to leave out; undefined until its timestamp is complete. */
  private skip?: number;

  async *newText(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
    [this.catchingUp, this.head, this.skip] = [this.time !== undefined, '', undefined];
    for await (const chunk of chunks) {
      const pieces = chunk.split(/(?<=\n)/).map((piece) => this.take(piece));
      yield pieces.join('');
    }
  }

  /** What is new in a line, or a part of one. */
  private take(piece: string): string {
    const endsLine = piece.endsWith('\n');
    let text = piece;
    if (this.skip === undefined) {
      this.head += piece;
      const space = this.head.indexOf(' ');
      if (space < 0 && !endsLine) return '';
      this.skip = this.beginLine(this.head.slice(0, Math.max(0, space)));
      [text, this.head] = [this.head.slice(space + 1), ''];
    }
    const fresh = text.slice(this.skip);
    this.length += fresh.length;
    this.skip = endsLine ? undefined : Math.max(0, this.skip - text.length);
    return fresh;
  }

  /** Returns how much of this line to leave out. */
  private beginLine(time: string): number {
    // A line with no timestamp is the kubelet's own, such as "unable to retrieve container logs".
    if (!/^\d{4}-/.test(time)) return Infinity;
    if (this.catchingUp && time < (this.time ?? '')) return Infinity;
    const resumes = this.catchingUp && time === this.time;
    this.catchingUp = false;
    if (!resumes) [this.time, this.length] = [time, 0];
    return this.length;
  }
}
