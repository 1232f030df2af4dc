import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Something the user has to put right. Commands print the message alone, with no stack. */
export class SetupError extends Error {}

export const SYSTEM_PATH = [process.env.PATH, '/usr/sbin', '/sbin'].join(delimiter);

export const findProgram = (program: string, path = SYSTEM_PATH) =>
  path
    .split(delimiter)
    .map((dir) => join(dir, program))
    .find((file) => existsSync(file));

export function requireProgram(program: string, advice: string, path = SYSTEM_PATH) {
  const file = findProgram(program, path);
  if (!file) throw new SetupError(`${program} is not on PATH: ${advice}`);
  return file;
}

export function requireClusterHost(otherwise = 'or use a cluster of your own with `npm run demo -- --context NAME`') {
  if (process.platform !== 'linux') throw new SetupError(`The throwaway cluster needs Linux: use Linux, ${otherwise}.`);
  if (process.getuid?.() !== 0) {
    throw new SetupError(`The throwaway cluster needs root: run this under \`sudo env PATH="$PATH"\`, ${otherwise}.`);
  }
  requireProgram('micromamba', 'install it (https://mamba.readthedocs.io); it fetches Kubernetes and the other tools.');
  for (const program of ['unshare', 'nsenter', 'flock', 'setpriv', 'script'])
    requireProgram(program, 'install util-linux.');
  for (const program of ['openssl', 'bash', 'tar']) requireProgram(program, 'install it.');
}
