/**
 * Takes the timestamps off a log and remembers how far it has got, so that a stream that was cut can be opened again
 * with nothing lost and nothing twice. Text is Latin-1 here, which keeps every byte as it is.
 */
export class LogCursor {
  /** The timestamp of the last line that was passed on, and how much of that line. */
  time?: string;
  private length = 0;

  async *newText(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
    let catchingUp = this.time !== undefined;
    let head = '';
    // How much of the current line to leave out; undefined until its timestamp is complete.
    let skip: number | undefined;
    for await (const chunk of chunks) {
      let text = '';
      for (let piece of chunk.split(/(?<=\n)/)) {
        const endsLine = piece.endsWith('\n');
        if (skip === undefined) {
          head += piece;
          const space = head.indexOf(' ');
          if (space < 0 && !endsLine) continue;
          const time = /^\d{4}-\S+(?= )/.exec(head)?.[0];
          // A line with no timestamp is the kubelet's own, such as "unable to retrieve container logs".
          skip = time === undefined ? Infinity : catchingUp ? this.alreadyPassed(time) : 0;
          if (skip === 0) [this.time, this.length] = [time, 0];
          catchingUp &&= skip === Infinity;
          [piece, head] = [head.slice(space + 1), ''];
        }
        const fresh = piece.slice(skip);
        text += fresh;
        this.length += fresh.length;
        skip = endsLine ? undefined : Math.max(0, skip - piece.length);
      }
      if (text) yield text;
    }
  }

  private alreadyPassed(time: string): number {
    if (time === this.time) return this.length;
    return time < (this.time ?? '') ? Infinity : 0;
  }
}
