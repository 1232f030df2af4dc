// It needs Linux's shells and setsid, so it is not a unit test.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { launcherFor, resolveInvocation } from '../../src/features/project/invocation.js';
import { parseMlproject } from '../../src/features/project/mlproject.js';
import { useFolders } from '../support/folders.js';

const folder = useFolders();

const saver = `trap 'sleep 0.3; echo saved >&2; exit 7' TERM; echo ready >&2; while :; do sleep 0.05; done`;

describe.for(['bash', 'sh'])('in an image whose best shell is %s', (shell) => {
  const bin = folder({
    'a.sh': 'echo "$2" $PYTHONUNBUFFERED',
    train: `#!/bin/sh\n${saver}`,
    outer: '#!/bin/sh\ntrain\necho went on',
  });
  for (const program of new Set(['sh', 'setsid', 'sleep', 'cat', shell])) {
    const path = execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' });
    symlinkSync(path.trim(), join(bin, program));
  }
  const run = (line: string, entryPoint = 'main') =>
    execa('sh', [...launcherFor(entryPoint).slice(1), line], {
      env: { PATH: bin, GREETING: 'hello' },
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      stripFinalNewline: false,
    });

  test('that shell runs the line, with its operators, variables and line breaks', async () => {
    const { stdout, stderr, exitCode } = await run('echo "${BASH_VERSION:+ba}sh" && echo $GREETING | cat\nexit 42');
    expect({ stdout, stderr, exitCode }).toEqual({ stdout: `${shell}\nhello\n`, stderr: '', exitCode: 42 });
  });

  test('a .sh entry point runs, and Python would not buffer', async () => {
    const entryPoint = join(bin, 'a.sh');
    const { line } = resolveInvocation(parseMlproject(undefined), { entryPoint, parameters: { k: 'v w' } });
    expect((await run(line, entryPoint)).stdout).toBe('v w 1\n');
  });

  test('values and undeclared names arrive byte for byte', async () => {
    const project = parseMlproject(
      'entry_points:\n  main:\n    parameters: {x: string}\n    command: |\n      printf "%s\\0" {x}\n',
    );
    const unit = fc.oneof(fc.constantFrom(...`'"\\$\`(){}*?~#;&|<>! \n\t\r`.split(''), 'é', '😀'), fc.string());
    const text = fc.string({ unit, maxLength: 8 });
    const property = fc.asyncProperty(text, text, text, async (x, name, value) => {
      const { line } = resolveInvocation(project, { parameters: { x, [`k${name}`]: value } });
      expect((await run(line)).stdout).toBe(`${x}\0--k${name}\0${value}\0`);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test.concurrent.for([
    'train',
    'true && train && echo went on',
    'train | cat',
    '(cd / && train); echo went on',
    'outer',
  ])('SIGTERM reaches the program in `%s`, which has time to finish', async (line) => {
    const child = run(line);
    await once(child.stderr, 'data');
    const saidAtExit = new Promise((resolve) => {
      let said = '';
      child.stderr.on('data', (chunk) => (said += String(chunk)));
      child.on('exit', () => setImmediate(() => resolve(said)));
    });
    child.kill('SIGTERM');
    expect(await saidAtExit).toContain('saved');
    const { stdout, exitCode } = await child;
    expect(stdout).toBe('');
    expect([7, 143]).toContain(exitCode);
  });
});
