import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { RunSweep } from '../../../src/api/kinds.js';
import { sweepSpec } from '../../../src/api/sweep.js';
import { CliError } from '../../../src/cli/output.js';
import { parseWandbSweep, readWandbSweep } from '../../../src/cli/sweep/wandb.js';
import { runManifest } from '../../../src/kinds/sweep/runs.js';
import { spaceOf } from '../../../src/kinds/sweep/space.js';
import { literal } from '../../../src/workload/pod.js';
import { useFolders } from '../../support/folders.js';

const folder = useFolders();
const saved = (content: string | Uint8Array) => join(folder({ 'sweep.yaml': content }), 'sweep.yaml');

const ONE = 'parameters: {x: {value: 1}}';
const withParameter = (body: string, rest = '') => `${rest}\nparameters:\n  x: ${body}`;
const withCommand = (items: string[], rest = ONE) => `command: ${JSON.stringify(items)}\n${rest}`;
const withStopping = (body: string) => `early_terminate: {${body}}\n${ONE}`;

const SAMPLE = `program: train.py
name: first try
project: digits
method: bayes
metric: {name: val/loss, goal: minimize, target: 1e-2}
run_cap: 1_000
early_terminate: {type: hyperband, min_iter: 2, eta: 4}
parameters:
  lr:
    distribution: log_uniform_values
    min: 1e-4
    max: 1.e-1
  layers: {min: 1, max: 4}
  optimizer:
    values: [adam, sgd]
`;
const READ = {
  spec: {
    method: 'bayes',
    parameters: {
      lr: { min: 0.0001, max: 0.1, scale: 'log' },
      layers: { min: 1, max: 4, type: 'int' },
      optimizer: { values: ['adam', 'sgd'] },
    },
    objective: { metric: 'val/loss', goal: 'minimize', target: 0.01 },
    earlyStopping: { minSteps: 2, reductionFactor: 4 },
    maxRuns: 1000,
  },
  command: ['python', 'train.py'],
  name: 'first try',
  project: 'digits',
  warnings: [],
};

describe('a file', () => {
  test.for([
    ['as it is', SAMPLE],
    ['with a BOM and CRLF', `\uFEFF${SAMPLE.replaceAll('\n', '\r\n')}`],
    ['between document markers', `---\n${SAMPLE}...\n`],
  ])('is read %s', ([, text]) => {
    const sweep = readWandbSweep(saved(text!));
    expect(sweep).toStrictEqual(READ);
    expect(sweepSpec.safeParse({ ...sweep.spec, run: {} }).error).toBeUndefined();
  });

  test('gives only what it says', () => {
    expect(parseWandbSweep(`metric:\ncommand:\n${ONE}`)).toStrictEqual({
      spec: { parameters: { x: { values: [1] } } },
      warnings: [],
    });
  });

  test('may be JSON, with tabs', () => {
    const text = JSON.stringify({ parameters: { x: { min: '1e-4', max: 1 } } }, undefined, '\t');
    expect(parseWandbSweep(text).spec.parameters).toEqual({ x: { min: 0.0001, max: 1 } });
  });

  test('may use anchors and merges, and names that look like booleans', () => {
    const { spec } = parseWandbSweep('parameters:\n  on: &r {min: 1, max: 2}\n  y: {<<: *r, max: 5}\n  1: *r');
    const range = { min: 1, max: 2, type: 'int' };
    expect(spec.parameters).toEqual({ on: range, y: { ...range, max: 5 }, 1: range });
  });

  test('is named in warnings and errors', () => {
    const [good, bad] = [saved(`entity: us\n${ONE}`), saved('program: a.py')];
    expect(readWandbSweep(good).warnings).toEqual([expect.stringContaining(`${good}: "entity" is ignored`)]);
    expect(() => readWandbSweep(bad)).toThrow(CliError);
    expect(() => readWandbSweep(bad)).toThrow(`${bad}: it has no parameters`);
  });

  test('is refused if it is missing, a folder, too large or not UTF-8', () => {
    expect(() => readWandbSweep(join(folder(), 'none'))).toThrow(/^cannot read .*no such file/);
    expect(() => readWandbSweep(folder())).toThrow(/^cannot read .*directory/);
    expect(() => readWandbSweep(saved(`${ONE}\n${'#'.repeat(2 ** 20)}`))).toThrow('over 128 KiB');
    expect(() => readWandbSweep(saved(Buffer.from(`\uFEFF${ONE}`, 'utf16le')))).toThrow('save it as UTF-8');
  });
});

describe('a parameter', () => {
  test.for<[string, object, string?]>([
    ['{values: [1, 0.5, 1.0, 1e-4, 1.e-4, 0.70, "2"]}', { values: [1, 0.5, '1.0', '1e-4', '1.e-4', '0.70', '2'] }],
    ['{values: [1_000, 0x10, 010, .inf, !!float 3]}', { values: [1000, 16, 8, 'inf', '3.0'] }],
    [
      '{values: [2024-01-02, 1.2.3, 09, 12345678901234567890]}',
      { values: ['2024-01-02', '1.2.3', '09', '12345678901234567890'] },
    ],
    ['{values: [true, no, null, "true", n]}', { values: ['True', 'False', 'None', 'true', 'n'] }],
    ['{value: null}', { values: ['None'] }],
    ['{value: [1.0, a, {b: off}], distribution: constant}', { values: ["[1.0, 'a', {'b': False}]"] }],
    ['{values: [a, b], probabilities: [0.5, 0.5]}', { values: ['a', 'b'] }],
    ['{values: [a, b, c], probabilities: [0.9, 0, 0.1]}', { values: ['a', 'c'] }, 'probabilities cannot be honoured'],
    ['{values: [a, b, a]}', { values: ['a', 'b'] }, 'repeats "a"'],
    ['{values: [1], distribution: uniform}', { values: [1] }, 'distribution is ignored'],
    ['{min: 0, max: 1}', { min: 0, max: 1, type: 'int' }],
    ['{min: 0, max: 1.0}', { min: 0, max: 1 }],
    ['{min: 0, max: 1, distribution: uniform}', { min: 0, max: 1 }],
    ['{min: 0.0, max: 1, q: 0.5}', { min: 0, max: 1 }, '"q" in parameters.x is ignored: its distribution is uniform'],
    ['{min: 1e1, max: 1e2, distribution: int_uniform}', { min: 10, max: 100, type: 'int' }],
    ['{min: -2, max: 0, distribution: log_uniform}', { min: 0.135335, max: 1, scale: 'log' }],
    [
      '{min: 0.01, max: 0.1, distribution: log_uniform}',
      { min: 1.01005, max: 1.10517, scale: 'log' },
      'use log_uniform_values',
    ],
    ['{min: 0, max: 2, distribution: inv_log_uniform}', { min: 0.135335, max: 1, scale: 'log' }],
    ['{min: 0.1, max: 2, distribution: inv_log_uniform_values}', { min: 0.1, max: 2, scale: 'log' }],
    ['{min: 1, max: 5, distribution: q_uniform}', { min: 1, max: 5, type: 'int' }],
    ['{min: 0.1, max: 0.7, q: 0.1, distribution: q_uniform}', { min: 0.1, max: 0.7, step: 0.1 }],
    ['{min: 10, max: 100, q: 8, distribution: q_uniform}', { min: 8, max: 96, type: 'int', step: 8 }],
    ['{min: 2, max: 4, distribution: q_log_uniform}', { min: 7, max: 55, type: 'int', scale: 'log' }],
    [
      '{min: 1, max: 64, q: 8, distribution: q_log_uniform_values}',
      { min: 8, max: 64, type: 'int', step: 8, scale: 'log' },
      'starts at 8',
    ],
    ['{mu: 0.3, sigma: 0.1, distribution: normal}', { min: 0.1, max: 0.5 }, 'evenly from 0.1 to 0.5'],
    ['{mu: 10, sigma: 2, q: 2, distribution: q_normal}', { min: 6, max: 14, type: 'int', step: 2 }, 'no q_normal'],
    ['{distribution: log_normal}', { min: 0.135335, max: 7.38906, scale: 'log' }, 'evenly on a log scale'],
    ['{distribution: beta}', { min: 0, max: 1 }],
    ['{a: 12, b: 12, distribution: beta}', { min: 0.3, max: 0.7 }, 'no beta distribution'],
  ])('%s', ([body, expected, warning]) => {
    const { spec, warnings } = parseWandbSweep(withParameter(body));
    expect(spec.parameters.x).toStrictEqual(expected);
    expect(warnings).toEqual(warning ? [expect.stringContaining(warning)] : []);
  });

  test('in a grid, q_uniform counts from min and stops short of max', () => {
    const { spec } = parseWandbSweep(withParameter('{distribution: q_uniform, min: 1, max: 7, q: 2}', 'method: grid'));
    expect(spec.parameters.x).toEqual({ min: 1, max: 5, type: 'int', step: 2 });
  });

  test('that is nested gets a dotted name', () => {
    const { spec, warnings } = parseWandbSweep(withParameter('{parameters: {a: {parameters: {b: {value: 1}}}}}'));
    expect(spec.parameters).toEqual({ 'x.a.b': { values: [1] } });
    expect(warnings).toEqual([expect.stringContaining('where W&B passes one dictionary')]);
  });
});

describe('the command', () => {
  const PRINT = ['printf', '%s\\0'];
  const VALUES = `parameters: {a: {value: true}, b: {value: false}, c: {value: "x=$HOME 'y' *"}, d: {value: null}}`;
  const TEXT = "x=$HOME 'y' *";
  const FLAGS = ['--a=True', '--b=False', `--c=${TEXT}`, '--d=None'];
  const prefixed = (prefix: string) => FLAGS.map((flag) => prefix + flag.slice(2));

  /** Runs the first run's command, as the operator writes it. */
  function runFirst(text: string, env: Record<string, string> = {}) {
    const { spec, command = [] } = parseWandbSweep(text);
    const run = { image: 'any', command: command.map(literal) };
    const sweep = { metadata: { name: 's', namespace: 'n', uid: 'u' }, spec: { ...spec, run } } as RunSweep;
    const space = spaceOf(spec);
    const made = runManifest(sweep, space, { number: 1, point: space.map(() => 0), rungs: [] }).spec as any;
    const [program, ...args] = [...made.command, ...made.args].map((word: string) => word.replaceAll('$$', '$'));
    return spawnSync(program!, args, { encoding: 'utf8', env: { PATH: process.env.PATH, TMPDIR: folder(), ...env } });
  }
  const argumentsOf = (items: string[], env = {}) =>
    runFirst(withCommand([...PRINT, ...items], VALUES), env)
      .stdout.split('\0')
      .slice(0, -1);

  test.for<[string, string[]]>([
    ['${args}', FLAGS],
    ['${args_no_hyphens}', prefixed('')],
    ['${args_append_hydra}', prefixed('+')],
    ['${args_override_hydra}', prefixed('++')],
    ['${args_no_boolean_flags}', ['--a', `--c=${TEXT}`, '--d=None']],
    ['${args_no_equals}', ['--a', 'True', '--b', 'False', '--c', TEXT, '--d', 'None']],
    ['${args_json}', [JSON.stringify({ a: true, b: false, c: TEXT, d: null })]],
  ])('passes %s, alone and between other words', ([macro, expected]) => {
    expect(argumentsOf([macro])).toEqual(expected);
    const others = ['$(echo no)', "it's; *", '', '`a`\n"b"'];
    expect(argumentsOf([...others, macro, ...others])).toEqual([...others, ...expected, ...others]);
  });

  test('writes ${args_json_file}, with nested values', () => {
    const nested = withParameter('{parameters: {lr: {value: 1e-4}, sizes: {value: [1, {a: yes}]}}}');
    const text = withCommand(['sh', '-c', 'echo "${1##*.}"; cat "$1"', 'sh', '${args_json_file}'], nested);
    expect(runFirst(text).stdout).toBe('json\n{"x":{"lr":0.0001,"sizes":[1,{"a":true}]}}');
  });

  test("takes ${envvar:NAME} from the run's environment, and fails without it", () => {
    const items = ['--data=${envvar:DATA}/a b', '${args}'];
    expect(argumentsOf(items, { DATA: '$x *' })).toEqual(['--data=$x */a b', ...FLAGS]);
    const text = withCommand([...PRINT, ...items]);
    expect(runFirst(text)).toMatchObject({ stdout: '', stderr: expect.stringContaining('DATA') });
    expect(parseWandbSweep(text).warnings).toEqual([expect.stringContaining('takes "DATA" from the run')]);
  });

  test.for<[string[], string[]]>([
    [
      ['${env}', '${interpreter}', '-m', '${program}', '${args}'],
      ['python', '-m', 'p'],
    ],
    [
      ['${env}', 'A=1', '${program}', '${args}'],
      ['/usr/bin/env', 'A=1', 'p'],
    ],
    [['${program}', '${args_no_boolean_flags}'], ['p']],
  ])('needs no shell for %j', ([items, expected]) => {
    expect(parseWandbSweep(withCommand(items, `program: p\n${ONE}`)).command).toEqual(expected);
  });
});

test.for<[string, object | undefined, string?]>([
  ['type: hyperband, min_iter: 3', { minSteps: 3 }],
  ['max_iter: 27, s: 2', { minSteps: 3 }, 'a run that reaches 27 can still be stopped'],
  ['max_iter: 243, s: 99', { minSteps: 1 }, 'first comparison, at step 1'],
  ['max_iter: 20, s: 9, eta: 3', { minSteps: 2, reductionFactor: 3 }, 'first comparison, at step 2'],
  ['min_iter: 2, max_iter: 50', { minSteps: 2 }, '"max_iter" in early_terminate is ignored'],
  ['min_iter: 2, eta: 1.5', { minSteps: 2, reductionFactor: 2 }, 'eta is raised to 2'],
  ['min_iter: 2, strict: true', { minSteps: 2 }, 'strict is ignored'],
  ['type: envelope', undefined, 'no run is stopped early'],
])('early_terminate with %s', ([body, expected, warning]) => {
  const { spec, warnings } = parseWandbSweep(withStopping(body));
  expect(spec.earlyStopping).toStrictEqual(expected);
  expect(warnings).toEqual(warning ? [expect.stringContaining(warning)] : []);
});

test.for([
  [`run_cap: 5000\n${ONE}`, 'run_cap is lowered to 2000'],
  [`count: 5\nscheduler: {}\n${ONE}`, '"count", "scheduler" are ignored'],
  [`metric: {name: a, impute: best}\n${ONE}`, '"impute" in metric is ignored'],
  [`method: grid\nmethod: random\n${ONE}`, '"method" is given twice'],
  [`program: .\\a.py\n${ONE}`, 'program has a backslash'],
  [withCommand(['a', '${args}'], `program: b\n${ONE}`), 'program is ignored'],
  [withCommand(['a', '--p=${program}', '${args}']), 'keeps "--p=${program}" as text'],
])('%j is warned of', ([text, warning]) => {
  expect(parseWandbSweep(text!).warnings).toEqual([expect.stringContaining(warning!)]);
});

test.for([
  ['', 'it must be a mapping'],
  ['a: [', 'it is not valid YAML'],
  [`${ONE}\n---\n${ONE}`, 'more than one document'],
  ['kind: RunSweep', 'use kubectl apply'],
  ['parameters: {}', 'parameters is empty'],
  [`method: custom\n${ONE}`, 'method is "custom": use one of grid, random, bayes'],
  [`metric: loss\n${ONE}`, 'metric must be a mapping'],
  [`metric: {name: a, goal: maximum}\n${ONE}`, 'metric.goal is "maximum"'],
  [`metric: {name: "a=b"}\n${ONE}`, 'metric.name is "a=b"'],
  [`run_cap: 0\n${ONE}`, 'run_cap is 0'],
  [withStopping('max_iter: 9'), 'needs min_iter, or both max_iter and s'],
  [`command: python a.py\n${ONE}`, 'command must be a list'],
  [withCommand(['python', 'a.py']), 'every run would be the same'],
  [withCommand(['sh', '-c', 'a ${args}']), 'no ${args} as an item of its own'],
  [withCommand(['a', '${args}', '${args_json}']), 'more than once'],
  [withCommand(['${env}', '${args}']), 'no program before ${args}'],
  [withCommand(['${python}', '${args}']), 'unknown macro "${python}"'],
  [withCommand(['${program}', '${args}']), 'program is missing'],
  [withCommand(['a', '${args_json}'], 'parameters: {a.b: {value: 1}}'), 'parameters.a.b has a dot'],
  [withCommand(['a', '${args_json}'], withParameter('{value: .nan}')), 'cannot be passed exactly in JSON'],
  [withParameter('[1, 2]'), 'parameters.x must be a mapping'],
  [withParameter('{values: 3}'), 'parameters.x.values must be a list'],
  [withParameter('{values: []}'), '"x" has no values'],
  [withParameter('{values: [1], value: 1}'), 'both value and values'],
  [withParameter('{values: [1], min: 0, max: 1}'), 'both values and a range'],
  [withParameter('{values: [1, 2], probabilities: [1]}'), 'for each value'],
  [withParameter('{valeus: [1]}'), 'nothing to try'],
  [withParameter('{min: 1}'), 'needs both min and max'],
  [withParameter('{min: 2, max: 1}'), 'empty range'],
  [withParameter('{min: "0,1", max: 1}'), 'parameters.x.min is "0,1"'],
  [withParameter('{min: 0, max: 1, distribution: log_uniform_values}'), 'log scale through zero'],
  [withParameter('{min: 32, max: 1024, distribution: q_log_uniform}'), 'use q_log_uniform_values'],
  [withParameter('{min: 0.5, max: 2, distribution: int_uniform}'), 'whole numbers'],
  [withParameter('{min: 0, max: 1, distribution: loguniform}'), 'distribution is "loguniform"'],
  ['parameters: {a.b: {value: 1}, a: {parameters: {b: {value: 2}}}}', 'a second parameter with the name "a.b"'],
  [`parameters: {${Array.from({ length: 101 }, (_, index) => `p${index}: {value: 1}`).join()}}`, 'over 100 parameters'],
])('refusal %#: %j', ([text, fault]) => {
  expect(() => parseWandbSweep(text!)).toThrow(fault);
});

describe('flags over a file', () => {
  const flags = withParameter('{values: [1e-3, false]}', 'program: p');

  test('choose the form of its values', () => {
    expect(parseWandbSweep(flags, { passAs: 'json' }).spec.parameters.x).toEqual({ values: [0.001, false] });
    expect(() => parseWandbSweep(withCommand(['p', '${args_json_file}']), { passAs: 'flags' })).toThrow('--pass-as');
  });

  test("add parameters that the file's macro rewrites too", () => {
    const { command = [] } = parseWandbSweep(withCommand(['echo', '${args_no_boolean_flags}']), { names: ['a', 'b'] });
    const { stdout } = spawnSync('sh', [...command.slice(1), '--a=True', '--b=False', '--x=1'], { encoding: 'utf8' });
    expect(stdout).toBe('--a --x=1\n');
  });
});

test('a float that JSON would turn into an integer is named', () => {
  const { warnings } = parseWandbSweep(withCommand(['p', '${args_json}'], 'parameters: {x: {values: [0.5, 1.0, 2]}}'));
  expect(warnings).toEqual([expect.stringContaining('passes 1.0 as the integer 1')]);
});
