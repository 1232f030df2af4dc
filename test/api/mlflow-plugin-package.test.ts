import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { scratchDir } from '../harness/index.js';
import { python } from '../harness/tools/pinned.js';
import { createRepository, gitEnv } from '../support/git-repository.js';
import { copyOfPlugin, installPlugin, pip } from '../support/mlflow-plugin.js';

const sources = {
  async 'a wheel'() {
    const wheels = scratchDir('wheels');
    await pip('wheel', ['--wheel-dir', wheels, copyOfPlugin()]);
    return join(wheels, readdirSync(wheels)[0]!);
  },
  async 'a Git URL'() {
    const repository = await createRepository(scratchDir('repository'), { 'README.md': '' });
    copyOfPlugin(join(repository.directory, 'python'));
    await repository.git('add', 'python');
    await repository.git('commit', '-m', 'Add the plugin');
    return `git+file://${repository.directory}#subdirectory=python`;
  },
};

const script = `
from importlib.metadata import version
from mlflow.projects.backend.loader import load_backend
print(type(load_backend("projectrun")).__name__, version("mlflow-projectrun"))`;

test.concurrent.for(Object.entries(sources))('pip installs the plugin from %s', async ([, source], { expect }) => {
  const site = await installPlugin(await source(), { env: gitEnv });
  const env = { PYTHONPATH: site, MLFLOW_DISABLE_TELEMETRY: 'true' };
  const { stdout } = await execa(python.bin('python'), ['-c', script], { env });
  expect(stdout).toBe(`ProjectRunBackend ${manifest.version}`);
  expect(existsSync(join(site, 'mlflow_projectrun/py.typed'))).toBe(true);
});
