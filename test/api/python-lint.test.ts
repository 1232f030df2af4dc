import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ROOT } from '../harness/index.js';
import { python } from '../harness/tools/pinned.js';

const folders = ['src', 'test', 'examples', 'python', 'scripts'];

test.concurrent('all Python passes ruff', async () => {
  const run = execa({ cwd: ROOT });
  const { stdout } = await run(python.bin('ruff'), ['check', '--no-cache', ...folders]);
  await run(python.bin('ruff'), ['format', '--no-cache', '--diff', ...folders]);
  expect(stdout).toBe('All checks passed!');
});

test.concurrent.for([
  ['ray', 'provider.py'],
  ['environment', 'image_packages.py'],
])('%s/%s passes mypy', async ([folder, file]) => {
  const cwd = join(ROOT, 'src/features', folder!);
  const { stdout } = await execa(python.bin('mypy'), ['--strict', '--cache-dir=/dev/null', file!], { cwd });
  expect(stdout).toContain('no issues found in 1 source file');
});

test.concurrent("MLflow's plugin passes mypy", async () => {
  const cwd = join(ROOT, 'python');
  const { stdout } = await execa(python.bin('mypy'), ['--strict', '--cache-dir=/dev/null', 'src'], { cwd });
  expect(stdout).toContain('no issues found');
});
