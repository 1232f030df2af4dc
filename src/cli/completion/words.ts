import { homedir } from 'node:os';

/** The last word may be in a quote that is still open. */
const WORD = /(?:'[^']*'?|"(?:\\.|[^"])*"?|\\.?|[^\s'"\\])+/gs;
const SPECIAL = /'([^']*)'?|"((?:\\.|[^"])*)"?|\\(.?)|\$\{?(\w+)\}?|^~(?=\/)/gs;
const SPECIAL_IN_QUOTES = /\\([$"\\`])|\$\{?(\w+)\}?/g;

/**
 * The words of an unfinished command line. The last is the one at the cursor, and may be empty. Quotes, `~` and
 * exported variables are read here, since a shell could do that only by running what the line holds.
 */
export function wordsOf(line: string, env = process.env): string[] {
  const inQuotes = (_: string, escaped?: string, variable = ''): string => escaped ?? env[variable] ?? '';
  const plain = (_: string, single?: string, double?: string, escaped?: string, variable?: string): string =>
    single ?? double?.replace(SPECIAL_IN_QUOTES, inQuotes) ?? escaped ?? (variable ? (env[variable] ?? '') : homedir());
  const found = [...line.replaceAll('\\\n', '').matchAll(WORD)];
  const last = found.at(-1);
  const isWithinWord = last !== undefined && last.index + last[0].length === last.input.length;
  return [...found.map(([word]) => word.replace(SPECIAL, plain)), ...(isWithinWord ? [] : [''])];
}
