// PyYAML's reading of YAML 1.1, which is neither the standard's nor the `yaml` package's:
// there `1e-3` and `y` are strings, and of two equal keys the last wins.
import type { ScalarTag, Tags } from 'yaml';
import { maxDigits } from './limits.js';
import { type PythonValue, Timestamp } from './python.js';
import { parseYaml } from './yaml-syntax.js';
import { valueOf } from './yaml-values.js';

function scalar(name: string, test: RegExp, resolve: (text: string) => PythonValue): ScalarTag {
  return { tag: `tag:yaml.org,2002:${name}`, default: true, test, resolve };
}

const digits = (text: string): string => text.replace(/^[-+]|_/g, '');

function toInteger(text: string): bigint {
  if (text.length > maxDigits) throw new Error(`quote the number of over ${maxDigits} digits`);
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

const customTags: Tags = [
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
  // The library's own reading of these takes quadratic time, and nothing that we use is written with them.
  { tag: 'tag:yaml.org,2002:binary', resolve: (text: string) => text },
  { tag: 'tag:yaml.org,2002:set', collection: 'map' },
  { tag: 'tag:yaml.org,2002:omap', collection: 'seq' },
  { tag: 'tag:yaml.org,2002:pairs', collection: 'seq' },
];

/** Throws `InvalidSpec`. */
export function loadYaml(text: string): PythonValue {
  return valueOf(parseYaml(text, customTags)?.contents ?? null);
}
