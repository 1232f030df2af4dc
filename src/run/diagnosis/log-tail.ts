import { printable } from './text.js';

const maxTailBytes = 4096;

/** How much of a log's end is worth reading: progress bars and colours shrink a great deal when cleaned. */
export const rawTailBytes = 64 * 1024;

/** The end of a log as a terminal would have shown it, in at most 4 KiB of UTF-8. */
export function cleanTail(bytes: Buffer): string {
  const lines = lastBytes(bytes, rawTailBytes).split('\n');
  return lastBytes(Buffer.from(lines.map(lastRedraw).join('\n').trimEnd()), maxTailBytes);
}

/** A progress bar redraws its line after each carriage return. */
function lastRedraw(line: string): string {
  const redraws = line.split('\r').map(printable);
  return redraws.findLast((redraw) => redraw.trim() !== '') ?? '';
}

function lastBytes(bytes: Buffer, count: number): string {
  if (bytes.length <= count) return bytes.toString();
  // The cut may fall inside a character, whose remains decode as replacement characters.
  return bytes.toString('utf8', bytes.length - count).replace(/^\uFFFD{1,3}/, '');
}
