import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generatedFiles } from '../../scripts/generated.js';

test.each(Object.entries(generatedFiles()))('%s is what `npm run generate` makes', (path, text) => {
  expect(readFileSync(path, 'utf8')).toBe(text);
});
