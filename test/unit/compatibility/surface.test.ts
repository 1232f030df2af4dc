import { expect, test } from 'vitest';
import { wordsGivenBy } from '../../support/reasons.js';
import { releases } from '../../support/releases.js';
import { currentSurface } from '../../support/surface.js';

test.for(releases())('the names and defaults of $version are all kept', ({ surface }) => {
  const current = currentSurface();
  expect(new Set(surface.map((line) => line.split(' ')[0]))).toEqual(
    new Set(['flag', 'default', 'helm', 'metric', 'alert', 'exit', 'key', 'reason', 'variable']),
  );
  expect(surface.filter((line) => !current.includes(line))).toEqual([]);
});

test.for<[string, string[]]>([
  ["return { reason: late ? 'TimedOut' : 'Evicted' };", ['TimedOut', 'Evicted']],
  ["throw new Problem('Refused', 'It said no');", ['Refused']],
  ["if (reason === 'OOMKilled') return { reason, message };", ['OOMKilled']],
  ["if (reason === 'OOMKilled') return { reason: 'NonZeroExit' };", ['NonZeroExit']],
  ["const usual = ['JobDeleted']; modes.includes('ReadWriteMany');", []],
  ["type Reason = 'Refused'; switch (reason) { case 'Refused': } // 'Refused'", []],
  ["pod.restartPolicy = 'Never';", []],
])('a reason is kept only by code that gives it: %s', ([source, words]) => {
  expect(wordsGivenBy(source)).toEqual(words);
});
