import { stripVTControlCharacters } from 'node:util';

const maxQuoteLength = 600;

/** Drops whatever a terminal would obey and not show: escapes, control characters and changes of direction. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '');
}

/** Another program's words as one short line, fit for a status message. */
export function oneLine(text: string): string {
  const characters = Array.from(printable(text.replace(/\s+/g, ' ')).trim());
  return characters.slice(0, maxQuoteLength).join('') + (characters.length > maxQuoteLength ? '…' : '');
}

/** `summary: detail`, or the summary alone when there is no detail. */
export function withDetail(summary: string, detail: string | undefined): string {
  const line = oneLine(detail ?? '');
  return line ? `${summary}: ${line}` : summary;
}

/** A message of the container runtime, less its wrapping and what differs from one try to the next. */
export function steadyRuntimeText(text: string): string {
  return text
    .replace(/rpc error: code = \w+ desc = /g, '')
    .replace(/ ?"?(?<!sha256:)\b[0-9a-f]{64}\b"?/g, '')
    .replace(/ \S+:\d+->/g, ' ');
}
