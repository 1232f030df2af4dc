import { mkdtempSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../..');
export const CLI = join(ROOT, 'dist/projectrun.js');
export const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'projectrun');
/** Mounted read-only, at this same path, into every container of the test cluster. */
export const TOOLS = join(CACHE, 'tools');

/** A path in the folder of the cluster that this process runs in. */
export function clusterPath(...parts: string[]) {
  const dir = process.env.HARNESS_CLUSTER;
  if (!dir) throw new Error('This needs the test cluster: run it with `npm test -- FILE`.');
  return join(dir, ...parts);
}

/** Inside a cluster TMPDIR is in the cluster's folder, so these go when it does. */
export const scratchDir = (name: string) => mkdtempSync(join(tmpdir(), `${name}-`));
