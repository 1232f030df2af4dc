// PyYAML's reading of YAML 1.1, which is neither the standard's nor the `yaml` package's:
// there `1e-3` and `y` are strings, and of two equal keys the last wins.
import { type Document, isAlias, parseDocument, type ScalarTag, visit } from 'yaml';
import { InvalidSpec } from '../api/invalid-spec.js';
import { type PythonValue, Timestamp } from './python.js';

function scalar(name: string, test: RegExp, resolve: (text: string) => PythonValue): ScalarTag {
  return { tag: `tag:yaml.org,2002:${name}`, default: true, test, resolve };
}

const digits = (text: string): string => text.replace(/^[-+]|_/g, '');

function toInteger(text: string): bigint {
  const places = digits(text)
    .replace(/^0(?=\d)/, '0o')
    .split(':');
  const size = places.reduce((sum, place) => sum * 60n + BigInt(place), 0n);
  return text.startsWith('-') ? -size : size;
}

function toFloat(text: string): number {
  const places = digits(text).replace(/\.inf/i, 'Infinity').split(':');
  const size = places.reduce((sum, place) => sum * 60 + Number(place), 0);
  return text.startsWith('-') ? -size : size;
}

const date = /^\d{4}-\d\d-\d\d$/;
const dateTime =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d:\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(:\d\d)?))?$/;

function toDateTime(text: string): Timestamp {
  const [, year = '', month, day, hour, rest = '', fraction = '', zone, sign = '+', zoneHour, zoneMinute = ':00'] =
    dateTime.exec(text) ?? [];
  const two = (number = ''): string => number.padStart(2, '0');
  const micros = fraction.slice(0, 6).padEnd(6, '0');
  const time = `${two(hour)}:${rest}${Number(micros) ? `.${micros}` : ''}`;
  return new Timestamp(`${year}-${two(month)}-${two(day)} ${time}${zone ? sign + two(zoneHour) + zoneMinute : ''}`);
}

const customTags = [
  scalar('null', /^(?:~|null|Null|NULL|)$/, () => null),
  scalar('bool', /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/, () => true),
  scalar('bool', /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/, () => false),
  scalar('int', /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/, toInteger),
  scalar('float', /^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/, toFloat),
  scalar('float', /^(?:[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/, toFloat),
  scalar('timestamp', date, (text) => new Timestamp(text)),
  scalar('timestamp', dateTime, toDateTime),
  // `!!float 1` asks for a float in a spelling that would not be one by itself.
  { tag: 'tag:yaml.org,2002:float', resolve: toFloat },
];

function parse(text: string): Document {
  return parseDocument(text, { schema: 'failsafe', customTags, merge: true, uniqueKeys: false, logLevel: 'error' });
}

/** PyYAML lets a quoted command go on at any indentation, and real files rely on it. The standard does not. */
function indentQuotedCommands(text: string): string {
  const quoted = /^( *)command: +(?:"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*')(?= *(?:#.*)?$)/gm;
  return text.replace(quoted, (command, indent: string) => command.replace(/\n */g, `\n${indent} `));
}

function hasCycle(document: Document): boolean {
  let found = false;
  visit(document, (_key, node, path) => {
    found ||= isAlias(node) && path.some((parent) => 'anchor' in parent && parent.anchor === node.source);
  });
  return found;
}

export function loadYaml(saved: string): PythonValue {
  const text = saved.replace(/\r\n?/g, '\n');
  let document = parse(text);
  if (document.errors.length > 0) document = parse(indentQuotedCommands(text));
  try {
    const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (problem?.code === 'MULTIPLE_DOCS') throw new Error('it holds more than one document: remove the later "---"');
    if (problem) throw problem;
    if (hasCycle(document)) throw new Error('an alias refers to the value that holds it');
    return document.toJS({ mapAsMap: true }) as PythonValue;
  } catch (error) {
    const [cause = ''] = (error as Error).message.split(/:?\n/);
    throw new InvalidSpec(`MLproject is not valid YAML: ${cause}`);
  }
}
