import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { fingerprint } from '../../../test/harness/digest.js';
import { CACHE, ROOT } from '../../../test/harness/paths.js';
import { condaEnv } from '../../../test/harness/tools/install.js';

// Not in a *.tools.ts file, so that the tests do not install it.
const tool = condaEnv('search', ['python=3.11', 'optuna=4.8', 'scikit-learn=1']);

const ONE_CORE = { OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1', MKL_NUM_THREADS: '1' };

const pathOf = (script: string) => join(ROOT, 'scripts/bench/search', script);

/** Runs a script of this folder, with JSON in and out. */
export async function ask<T>(script: string, request: unknown): Promise<T> {
  await tool.install();
  const options = { input: JSON.stringify(request), env: ONE_CORE, stderr: 'inherit' } as const;
  return JSON.parse((await execa(tool.bin('python'), [pathOf(script)], options)).stdout);
}

/** For answers that are seeded, and take minutes. */
export async function askOnce<T>(script: string, request: unknown): Promise<T> {
  const key = fingerprint([tool.path, readFileSync(pathOf(script), 'utf8'), JSON.stringify(request)]);
  const file = join(CACHE, 'bench-search', `${key}.json`);
  if (!existsSync(file)) {
    const answer = await ask(script, request);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(answer));
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}
