import type { Pod } from '../kube/objects.js';
import { oneLine } from './diagnosis/messages.js';

// Outputs are the main container's termination message: a file that any user can write, whatever the root is like,
// and that the kubelet copies into the same status as the exit code.

export const OUTPUTS_VARIABLE = 'PROJECTRUN_OUTPUTS';
export const TERMINATION_LOG = '/dev/termination-log';

const MESSAGE_BYTES = { container: 4096, pod: 12 * 1024 };

export type Outputs = { values: Record<string, string> } | { fault: string };

/** The kubelet cuts a message at this size, in silence. A pod's containers share 12 KiB. */
export function messageLimitOf({ spec, status }: Pod): number {
  const others = (spec.initContainers?.length ?? 0) + (status?.ephemeralContainerStatuses?.length ?? 0);
  return Math.min(MESSAGE_BYTES.container, Math.floor(MESSAGE_BYTES.pod / (spec.containers.length + others)));
}

/** Reads `name=value` lines, or one JSON object. Of two values for a name, the later wins. */
export function parseOutputs(message: string, limit = MESSAGE_BYTES.container): Outputs {
  if (Buffer.byteLength(message) >= limit) {
    return { fault: `they were cut at this pod's limit of ${limit} bytes; write less, such as the path of a file` };
  }
  const text = message.replace(/^\uFEFF/, '');
  const entries = text.trimStart().startsWith('{') ? jsonEntries(text) : lineEntries(text);
  if (typeof entries === 'string') return { fault: entries };
  // The kubelet's JSON has U+FFFD for each byte that was not UTF-8.
  const isText = entries.flat().every((each) => !/[\0\uFFFD\p{Cs}]/u.test(each));
  return isText ? { values: Object.fromEntries(entries) } : { fault: 'they are not UTF-8 text' };
}

/** A string says what is wrong. */
type Entries = [name: string, value: string][] | string;

function lineEntries(text: string): Entries {
  const entries: Entries = [];
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    const [, name, value = ''] = /^[ \t]*([\p{L}\p{N}_][\p{L}\p{N}_./@-]*)=(.*)$/su.exec(line) ?? [];
    if (name !== undefined) entries.push([name, value]);
    else if (line.trim() !== '') return `line ${index + 1} is not name=value: "${oneLine(line.slice(0, 80))}"`;
  }
  return entries;
}

const JSON_TOKEN = /"(?:[^"\\]|\\[^])*"?|[{}[\],:]|[^\s"{}[\],:]+/g;
/** Python's `json` writes these too. */
const NON_FINITE = /^(NaN|-?Infinity)$/;

/** A value that is not a string stays as it was typed: `JSON.parse` would round a long ID, and turn 1.0 into 1. */
function jsonEntries(text: string): Entries {
  try {
    JSON.parse(text.replace(JSON_TOKEN, (token) => (NON_FINITE.test(token) ? '0' : token)));
  } catch {
    return 'they begin with "{", and are not one JSON object';
  }
  const entries: Entries = [];
  let [depth, start, name] = [0, 0, ''];
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (depth <= 1 && /^[{:,}]/.test(token) && (depth === 0 || token !== '{')) {
      const source = text.slice(start, index).trim();
      const value = source.startsWith('"') ? (JSON.parse(source) as string) : source;
      if (token === ':') name = value;
      else if (source !== '') entries.push([name, value]);
      start = index + 1;
    }
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
  }
  return entries;
}

/** Whether a failed program left only outputs in the file. A cause can have their form too, as in `why=no data`. */
export function holdsOnlyOutputs(message: string): boolean {
  const read = parseOutputs(message, Infinity);
  const isCause = ([name, value]: [string, string]): boolean =>
    /^(error|err|exception|reason|cause|message|msg|detail)$/i.test(name) || /\p{L}\s+\p{L}/u.test(value);
  return 'values' in read && !Object.entries(read.values).some(isCause);
}
