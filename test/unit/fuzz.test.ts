import { test } from 'vitest';
import { fuzz } from '../fuzz/fuzz.js';
import { targets } from '../fuzz/targets.js';

test.for(Object.keys(targets))('%s answers or refuses any input, in bounded time and memory', (name) =>
  fuzz(name, 1, 100),
);
