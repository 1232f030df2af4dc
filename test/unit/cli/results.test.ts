import { expect, test } from 'vitest';
import { progressLine, resultLines } from '../../../src/cli/follow/results.js';
import { specAgain } from '../../../src/cli/submit/again.js';
import { metricsFor } from '../../../src/cli/submit/metrics.js';
import { aRun, at, ms } from '../kinds/run/builders.js';

const run = {
  ...aRun(),
  status: {
    progress: { step: 40, totalSteps: 100, percent: 40, estimatedFinishTime: at(3900) },
    metrics: { loss: { last: 0.123456, min: 0.1, max: 2 }, acc: { nonFinite: 'NaN', count: 3, nonFiniteCount: 3 } },
    outputs: { note: 'two\nlines\x1b]0;title\x07' },
  },
};

test('progress reads as one line', () => {
  expect(progressLine(run, ms(0))).toBe('train: 40% (40/100), 1h5m left, loss=0.1235 acc=NaN');
  expect(progressLine(run, ms(4000), true)).toMatch(/^train: █{8}░{12} 40% \(40\/100\), loss=/);
  expect(progressLine(aRun(), 0)).toBeUndefined();
});

test('results are exact, and send nothing to the terminal', () => {
  expect(resultLines(run)).toEqual([
    'metric loss: 0.123456 (min 0.1, max 2)',
    'metric acc: NaN (3 of 3 values not finite)',
    'output note: two\\nlines',
  ]);
});

test("--metric adds to a template's, and a slip names its flag", () => {
  const flags = (given: object) => ({ tracking: true, ...given });
  const inherited = { names: ['loss'], step: 'epoch' };
  expect(metricsFor(flags({ metric: ['acc, f1', 'loss'] }), inherited)).toEqual({
    names: ['loss', 'acc', 'f1'],
    step: 'epoch',
  });
  expect(metricsFor(flags({}), inherited)).toBeUndefined();
  expect(() => metricsFor(flags({ metric: ['loss='] }))).toThrow(/^--metric: must be a name/);
  expect(() => metricsFor(flags({ metric: ['loss'], totalSteps: 0 }))).toThrow('--total-steps: must be 1 or more');
  expect(() => metricsFor(flags({ step: 'epoch' }))).toThrow('need a --metric');
});

test('the copy of a run that adopted an MLflow run gets one of its own', () => {
  const adopted = { ...aRun({ tracking: { runId: 'abc', logs: true } }), status: { tracking: { experimentId: '7' } } };
  expect(specAgain(adopted).tracking).toEqual({ experimentId: '7', logs: true });
});
