import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { ROOT } from '../paths.js';
import { Tool } from './install.js';

const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');

/**
 * An npm cache that serves this project with no network: `npm ci` in the checkout and, with `forUsers`, also
 * `npm install` of the package, which has no lock file to go by.
 */
export function npmCache(name: string, { forUsers = false } = {}) {
  return new Tool(name, [read('package-lock.json')], [], async (path) => {
    const cwd = join(path, 'project');
    mkdirSync(cwd, { recursive: true });
    const npm = (...args: string[]) => execa('npm', [...args, `--cache=${join(path, 'cache')}`], { cwd });
    const flags = ['--ignore-scripts', '--no-audit', '--no-fund'];
    for (const file of ['package.json', 'package-lock.json']) copyFileSync(join(ROOT, file), join(cwd, file));
    await npm('ci', '--include=dev', ...flags);
    if (forUsers) {
      for (const entry of ['package-lock.json', 'node_modules']) rmSync(join(cwd, entry), { recursive: true });
      const { dependencies } = JSON.parse(read('package.json'));
      writeFileSync(join(cwd, 'package.json'), JSON.stringify({ dependencies }));
      await npm('install', ...flags);
    }
    // The cache is keyed by address, so its users must name the same registry.
    writeFileSync(join(path, 'registry'), (await npm('config', 'get', 'registry')).stdout);
    rmSync(cwd, { recursive: true });
  });
}

export const offlineNpmEnv = (tool: Tool, cache = join(tool.path, 'cache')) => ({
  npm_config_cache: cache,
  npm_config_registry: readFileSync(join(tool.path, 'registry'), 'utf8'),
  npm_config_offline: 'true',
  npm_config_update_notifier: 'false',
});
