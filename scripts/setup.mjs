// Installs the npm packages unless they are already there. Plain JavaScript: nothing else can run before it.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const read = (file) => JSON.parse(readFileSync(file, 'utf8'));

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 20)) {
  console.error(`Node ${process.versions.node} is too old: install 20.20 or later.`);
  process.exit(2);
}

const isInstalled = ([path, { version, optional }]) =>
  !path || optional || (existsSync(`${path}/package.json`) && read(`${path}/package.json`).version === version);

if (!Object.entries(read('package-lock.json').packages).every(isInstalled)) {
  console.error('Installing npm packages');
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  process.exit(spawnSync('npm', args, { stdio: 'inherit' }).status ?? 1);
}
