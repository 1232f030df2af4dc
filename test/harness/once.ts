import { once as nextEvent } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';

/** Excludes other processes too. The lock is held through a pipe, so it ends with us even after a crash. */
export async function withLock<T>(path: string, work: () => Promise<T>) {
  mkdirSync(dirname(path), { recursive: true });
  const holder = execa('flock', [path, 'sh', '-c', 'echo held; cat']);
  await Promise.race([nextEvent(holder.stdout, 'data'), holder]);
  try {
    return await work();
  } finally {
    holder.stdin.end();
    await holder;
  }
}

/** Does the work unless some process has finished it before. */
export async function once(marker: string, work: () => Promise<unknown>) {
  if (existsSync(`${marker}.done`)) return;
  await withLock(`${marker}.lock`, async () => {
    if (existsSync(`${marker}.done`)) return;
    await work();
    writeFileSync(`${marker}.done`, '');
  });
}
