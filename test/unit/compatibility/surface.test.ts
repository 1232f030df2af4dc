import { expect, test } from 'vitest';
import { releases } from '../../support/releases.js';
import { currentSurface } from '../../support/surface.js';

test.for(releases())('the flags, metrics, exit statuses, keys and reasons of $version are all kept', ({ surface }) => {
  const current = currentSurface();
  expect(new Set(surface.map((line) => line.split(' ')[0]))).toEqual(
    new Set(['flag', 'metric', 'exit', 'key', 'word']),
  );
  expect(surface.filter((line) => !current.includes(line))).toEqual([]);
});
