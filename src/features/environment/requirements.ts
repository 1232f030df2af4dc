import { InvalidSpec } from '../../api/values.js';
import { oneLine } from '../../workload/diagnosis/messages.js';

/** A logical line of a file, and the number of its first. */
export interface Line {
  text: string;
  number: number;
}

/** Names the place, and quotes the line without any login. */
export function malformed(file: string, { text, number }: Line, fault: string): InvalidSpec {
  const quoted = oneLine(text.replace(/:\/\/[^/@\s]*@/g, '://***@').slice(0, 100));
  return new InvalidSpec(`${oneLine(file)}, line ${number}: ${quoted && `"${quoted}" `}${fault}`);
}

/** As pip reads a requirements file: a backslash joins two lines, and comments go. */
export function logicalLines(file: string, text: string): Line[] {
  const lines: Line[] = [];
  let isJoined = false;
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    if (/[\0\uFFFD]/.test(raw))
      throw malformed(file, { text: '', number: index + 1 }, 'is not UTF-8 text: save the file as UTF-8');
    const line = withoutComment(raw);
    const last = isJoined ? lines.at(-1) : undefined;
    isJoined = line.endsWith('\\');
    const part = isJoined ? line.slice(0, -1) : line;
    if (last) last.text += part;
    else lines.push({ text: part, number: index + 1 });
  }
  return lines.map((line) => ({ ...line, text: line.text.trim() })).filter((line) => line.text !== '');
}

export function withoutComment(line: string): string {
  const start = line.search(/(?:^|\s)#/);
  return start < 0 ? line : line.slice(0, start);
}

const TAKES_VALUE =
  /^(?:-[rcefi]|--(?:requirement|constraint|editable|find-links|index-url|extra-index-url|trusted-host|no-binary|only-binary|use-feature)(?=[\s=]|$))[\s=]*(.*)$/s;
const FLAG = /^--(?:no-index|pre|prefer-binary|require-hashes)(?:\s|$)/;
const LOCATION = /^(?:[\w.-]+(?:\[[^\]]*\])?\s*@|[\w+]+:|[./~]|[^\s=<>;]*(?:\/|\.(?:whl|zip|gz|bz2)\b))/;
const NAME = /^[a-z\d](?:[\w.-]*[a-z\d])?\s*(?:\[[\w\s.,-]*\])?\s*/i;
const CLAUSE = /^(?:===\s*\S+|(?:==|~=|!=|<=?|>=?)\s*v?\d[\w.*+!-]*)?$/;

/** Refuses a line that neither pip nor uv would take. Returns the file that it includes, if any. */
export function checkRequirement(file: string, line: Line): string | undefined {
  const { text } = line;
  if (/\s--(config-settings|global-option|install-option)\b/.test(text))
    throw malformed(file, line, 'has a build option, which uv does not take: remove it');
  if (text.startsWith('-')) return checkOption(file, line);
  if (text.includes('${') || LOCATION.test(text)) return undefined;
  const [name = ''] = NAME.exec(text) ?? [];
  const [versions = ''] = text.slice(name.length).split(/;|\s-(?:-|[if]\s)/);
  const clauses = versions
    .trim()
    .replace(/^\((.*)\)$/s, '$1')
    .split(',');
  if (name !== '' && clauses.every((clause) => CLAUSE.test(clause.trim()))) return undefined;
  const advice = /^=[^=]/.test(versions) ? 'write == for a version' : 'write it like numpy, numpy==2.1 or numpy>=2';
  throw malformed(file, line, `is not a requirement: ${advice}`);
}

function checkOption(file: string, line: Line): string | undefined {
  if (FLAG.test(line.text)) return undefined;
  const [, value] = TAKES_VALUE.exec(line.text) ?? [];
  if (value === undefined) throw malformed(file, line, 'is not an option that a requirements file can have');
  if (value === '') throw malformed(file, line, 'lacks its value');
  const isInclude = /^(?:-[rc]|--requirement|--constraint)/.test(line.text) && !/^\w+:\/\/|^\/|\$\{/.test(value);
  return isInclude ? value.replace(/^(["'])(.*)\1$/s, '$2') : undefined;
}
