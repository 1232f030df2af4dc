import { expect, test } from 'vitest';
import { checkSearch, searchOf } from '../../../src/cli/sweep/search.js';
import { applyFile } from '../../../src/cli/sweep/submit.js';
import { parseValues } from '../../../src/cli/sweep/values.js';

test.for<[string, string[]]>([
  ['1e-4,1.0,007', ['1e-4', '1.0', '007']],
  ['adam', ['adam']],
  ['', ['']],
  [',a', ['', 'a']],
  ['a\\,b,c\\d', ['a,b', 'c\\d']],
  ['[8,8],[4,[2,2]],f(1,2)', ['[8,8]', '[4,[2,2]]', 'f(1,2)']],
  ['a),(b', ['a)', '(b']],
  ['[a,b', ['[a', 'b']],
  ['../data,..', ['../data', '..']],
  ['1..8,', ['1..8']],
])('the choices of %j', ([text, values]) => {
  expect(parseValues('x', text)).toEqual({ values });
});

test.for<[string, object]>([
  ['1..8', { min: 1, max: 8, type: 'int' }],
  ['-8..-2:2', { min: -8, max: -2, type: 'int', step: 2 }],
  ['1e-5..0.1:log', { min: 1e-5, max: 0.1, scale: 'log' }],
  ['0..1:0.25', { min: 0, max: 1, step: 0.25 }],
  ['0..1:float', { min: 0, max: 1 }],
  ['0.0..1', { min: 0, max: 1 }],
  ['1e1..1e3:int:log', { min: 10, max: 1000, type: 'int', scale: 'log' }],
])('the range %s', ([text, range]) => {
  expect(parseValues('x', text)).toEqual(range);
});

test.for(['1..', '0...5', '.1..2', '1..2..3', '1..8:lg', '1..8:2:3', '1..1e999', '1..3,5'])('%s is refused', (text) => {
  expect(() => parseValues('x', text)).toThrow(`-P "x=${text}": `);
});

test('in JSON, a number is a number', () => {
  expect(parseValues('x', '1e-4,true,[1,2],"7",007,null', true).values).toEqual([1e-4, true, [1, 2], '7', '007', null]);
});

const flags = (more: object) => ({ tracking: true, ...more });
const file: any = {
  method: 'bayes',
  parameters: { lr: { min: 0.1, max: 1 }, layers: { values: [1, 2] } },
  objective: { metric: 'loss', goal: 'minimize', target: 0.1 },
  earlyStopping: { minSteps: 3, reductionFactor: 2 },
  maxRuns: 50,
};

test('flags go over the file', () => {
  expect(searchOf(flags({}), file)).toEqual(file);
  expect(searchOf(flags({ paramList: ['layers=3'], maxRuns: 5, earlyStopping: 9, target: 0 }), file)).toEqual({
    method: 'bayes',
    parameters: { lr: file.parameters.lr, layers: { values: ['3'] } },
    objective: { metric: 'loss', goal: 'minimize', target: 0 },
    earlyStopping: { minSteps: 9, reductionFactor: 2 },
    maxRuns: 5,
  });
  const other = searchOf(flags({ maximize: 'accuracy', earlyStopping: false }), file);
  expect([other.objective, other.earlyStopping]).toEqual([{ metric: 'accuracy', goal: 'maximize' }, undefined]);
});

test.for<[object, string]>([
  [{ paramList: [] }, 'name something to vary'],
  [{ paramList: ['x=8..1'] }, '"x" is an empty range'],
  [{ paramList: ['x=0..1:log'] }, '"x" has a log scale through zero'],
  [{ paramList: ['x=1..50', 'y=1..50'] }, 'the grid has 2500 runs (50 of x × 50 of y)'],
  [{ paramList: ['x=0..0.5'] }, 'use --method random or bayes'],
  [{ paramList: ['x=a,a'] }, '"x" lists "a" twice'],
  [{ method: 'bayes', minimize: 'loss' }, '--max-runs is required'],
  [{ method: 'bayes', maxRuns: 2 }, 'need --minimize METRIC'],
  [{ earlyStopping: 2 }, 'need --minimize METRIC'],
  [{ target: 0 }, 'need --minimize METRIC'],
  [{ reductionFactor: 2 }, 'needs --early-stopping'],
  [{ maxRuns: 2001 }, '--max-runs: '],
  [{ maximize: 'a=b' }, '--maximize: '],
  [{ minimize: 'loss', earlyStopping: 2, reductionFactor: 1 }, '--reduction-factor: '],
])('%j is refused', ([more, message]) => {
  expect(() => checkSearch(searchOf(flags({ paramList: ['x=1,2'], ...more })))).toThrow(message);
});

test("a file's name and project are used, or named", () => {
  const read = { spec: file, command: ['python', 'a.py'], name: 'tuning', project: 'vision', warnings: [] };
  const tracked: any = { spec: { tracking: {} }, sweep: file };
  expect(applyFile(read, tracked, flags({}))).toEqual([]);
  expect(tracked).toMatchObject({ stem: 'tuning', spec: { tracking: { experiment: 'vision', runName: 'tuning' } } });

  const unused = applyFile(read, { stem: '', spec: {} }, flags({ name: 'mine', command: ['b'] }));
  expect(unused.map((line) => /file's (\w+)/.exec(line)![1])).toEqual(['command', 'name', 'project', 'target']);
});
