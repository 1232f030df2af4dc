import { describe, expect, test } from 'vitest';
import { InvalidSpec } from '../../../../src/api/values.js';
import { resolveInvocation } from '../../../../src/features/project/invocation.js';
import { parseMlproject } from '../../../../src/features/project/mlproject.js';

const resolve = (text: string | undefined, request = {}) => resolveInvocation(parseMlproject(text), request);
const withDefault = (value: string) =>
  `entry_points:\n  main:\n    parameters:\n      x:\n        default: ${value}\n    command: p {x}\n`;

const clean = `name: wine
entry_points:
  main:
    parameters:
      alpha: {type: float, default: 0.5}
    command: |
      prepare &&
      train {alpha}
`;

describe('files as people save them', () => {
  test.for(
    Object.entries({
      CRLF: clean.replaceAll('\n', '\r\n'),
      CR: clean.replaceAll('\n', '\r'),
      'a byte-order mark': `\uFEFF${clean}`,
      'no last line break': clean.trimEnd(),
      'a document marker': `---\n${clean}...\n`,
      'a version directive': `%YAML 1.1\n---\n${clean}`,
      'duplicate keys': `entry_points: {main: {command: old}}\n${clean}`,
      'an unknown type': clean.replace('float', 'double'),
      'unknown fields': `${clean}author: {team: vision}\n`,
      'a comment in another encoding': `# caf\uFFFD\n${clean}`,
      'a merge key': `shared: &shared {default: 0.5}\n${clean.replace('default: 0.5', '<<: *shared')}`,
      'rare types in unknown fields': `${clean}a: [!!set {a}, !!omap [a: 1], !!pairs [a: 1], !!binary aGk=]\n`,
      'a fault in another entry point': `${clean}  other: {command: "{nope}"}\n`,
    }),
  )('%s', ([, text]) => {
    expect(resolve(text, { parameters: { seed: 1 } }).line).toBe('prepare &&\ntrain 0.5 --seed 1');
  });

  test.for(['"', "'"])('a command in %s quotes goes on at any indentation', (quote) => {
    const text = `entry_points:\n  main:\n    command: ${quote}train\n    --a 1\n--b 2${quote}\n`;
    expect(resolve(text).line).toBe('train --a 1 --b 2');
  });
});

test.for([
  ['-0.0', '-0.0'],
  ['-1.5e-7', '-1.5e-07'],
  ['0.0001', '0.0001'],
  ['1.0e+15', '1000000000000000.0'],
  ['-0x1F', '-31'],
  ['0b11', '3'],
  ['09', '09'],
  ['-1:30.5', '-90.5'],
  ['.nan', 'nan'],
  ['!!str 1.10', '1.10'],
  ['!!float 1', '1.0'],
  ['{a: 0, <<: [{a: 1, b: 1}, {c: 2, b: 2}]}', "{'c': 2, 'b': 1, 'a': 0}"],
  ['[&a 1, *a, {"<<": *a}]', "[1, 1, {'<<': 1}]"],
  ['2020-1-2T3:04:05.5Z', '2020-01-02 03:04:05.500000+00:00'],
  [`[null, on, 1.0, "it's", "a\\tb\\x01"]`, `[None, True, 1.0, "it's", 'a\\tb\\x01']`],
])('the default %s is %s', ([value, expected]) => {
  expect(resolve(withDefault(value!)).parameters.x).toBe(expected);
});

test('parameters are reported unquoted, with defaults and undeclared ones', () => {
  const { parameters, line } = resolve(withDefault('a b'), { parameters: { note: "it's", on: true } });
  expect(parameters).toEqual({ x: 'a b', note: "it's", on: 'true' });
  expect(line).toBe(`p 'a b' --note 'it'"'"'s' --on true`);
});

test('a path is left for the pod to find, and a URI in its place is pointed out', () => {
  const text = 'entry_points: {main: {parameters: {data: path}, command: "p {data}"}}';
  expect(resolve(text, { parameters: { data: 'data/a.csv' } })).toMatchObject({ line: 'p data/a.csv', warnings: [] });
  expect(resolve(text, { parameters: { data: 's3://b/a.csv' } }).warnings).toEqual([
    'path parameter "data" is a URI: it is passed on as it is, not downloaded',
  ]);
});

test.for([
  ['-u.py', 'python ./-u.py'],
  ['$(x) y.sh', "bash '$(x) y.sh'"],
  [`it's $x.R`, String.raw`Rscript -e "mlflow::mlflow_source('it\\'s \$x.R')" --args`],
])('with no MLproject, the script %s runs as %s', ([entryPoint, line]) => {
  expect(resolve(undefined, { entryPoint }).line).toBe(line);
});

const laughs = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`).join('\n');

test.for<[string, string, RegExp, object?]>([
  ['a tab', 'entry_points:\n\tmain: {}', /not valid YAML: Tabs .* line 2/],
  ['an open quote', 'entry_points:\n  main:\n    command: "a\n', /not valid YAML: Missing closing "quote at line/],
  ['two documents', 'name: a\n---\nname: b', /not valid YAML: .*more than one document/],
  ['a Python tag', 'name: !!python/name:os.system x', /not valid YAML: Unresolved tag/],
  ['a set as a default', withDefault('!!set {a}'), /has !!set where text is needed/],
  ['an alias with no anchor', withDefault('*a'), /alias "a" has no anchor/],
  ['a merge of text', 'a: {<<: b}', /merges only a mapping/],
  ['a list', '- a', /the top level must be a mapping/],
  ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le').toString(), /save it as UTF-8/],
  ['an alias in itself', withDefault('&a [*a]'), /alias refers to the value that holds it/],
  ['aliases that multiply', `k0: &k0 a\n${laughs}`, /limit of 500,000 values/],
  ['deep nesting', withDefault('['.repeat(10_000) + ']'.repeat(10_000)), /limit of 100 levels/],
  ['too much text', `# ${'x'.repeat(256 * 1024)}`, /limit of 256 KiB/],
  ['a bad variable', 'docker_env: {image: a, environment: [{A: b}]}', /environment\[0\] must be a name or a \[name/],
  ['variables as a mapping', 'docker_env: {image: a, environment: {A: b}}', /environment must be a list/],
  ['an unknown entry point', clean, /no entry point "tr\\nain" \(the project has: "main"\)/, { entryPoint: 'tr\nain' }],
  ['an inherited name', clean, /no entry point "constructor"/, { entryPoint: 'constructor' }],
  [
    'missing parameters',
    'entry_points: {main: {command: p, parameters: {a: str, b: str, c: {default: 1}}}}',
    /needs a value for "a", "b" \(its parameters: "a", "b", "c"\)/,
  ],
  ['a NUL', clean, /NUL character/, { parameters: { alpha: 'a\0' } }],
  ['a huge value', clean, /limit of 128 KiB/, { parameters: { alpha: 'x'.repeat(131_072) } }],
])('%s is refused in one line', ([, text, message, request]) => {
  expect(() => resolve(text, request)).toThrow(InvalidSpec);
  expect(() => resolve(text, request)).toThrow(message);
  expect(() => resolve(text, request)).not.toThrow('\n');
});
