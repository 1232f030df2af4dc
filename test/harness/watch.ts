import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from './api.js';
import { linesOf } from './lines.js';
import { type Falsy, WAIT_TIMEOUT } from './until.js';

export interface WaitOptions {
  timeout?: number;
}

/** Calls back with a fresh list and then at every change, until aborted. `changed` holds what is new to it. */
export async function follow(
  api: Api,
  path: string,
  signal: AbortSignal,
  onChange: (objects: any[], changed: any[]) => void,
) {
  const listAndWatch = async () => {
    const list = await api.request('GET', path);
    const objects = new Map<string, any>(list.items.map((item: any) => [item.metadata.uid, item]));
    onChange([...objects.values()], list.items);
    const watch = `${path}${path.includes('?') ? '&' : '?'}watch=true&resourceVersion=${list.metadata.resourceVersion}`;
    for await (const line of linesOf(await api.open('GET', watch, { signal }))) {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR' || signal.aborted) return;
      if (type === 'DELETED') objects.delete(object.metadata.uid);
      else objects.set(object.metadata.uid, object);
      onChange([...objects.values()], [object]);
    }
  };
  // Tests stop API servers on purpose, so a broken watch starts again.
  while (!signal.aborted) await listAndWatch().catch(() => sleep(250));
}

/** Watches until the check gives something truthy. It starts from a fresh list, so it never judges stale objects. */
export function watchUntil<T>(
  api: Api,
  path: string,
  what: string,
  check: (objects: any[]) => T | Falsy,
  { timeout = WAIT_TIMEOUT }: WaitOptions = {},
) {
  const done = new AbortController();
  // Made here so that its stack shows the test's line.
  const timedOut = new Error(`Timed out after ${timeout / 1000} s waiting for ${what}`);
  let timer: NodeJS.Timeout;
  return new Promise<T>((resolve, reject) => {
    timer = setTimeout(() => reject(timedOut), timeout);
    void follow(api, path, done.signal, (objects) => {
      try {
        const result = check(objects);
        if (result) resolve(result);
        timedOut.cause = undefined;
      } catch (error) {
        // A check may read a field that is not there yet.
        if (error instanceof TypeError) timedOut.cause = error;
        else reject(error instanceof Error ? error : new Error(String(error)));
      }
    });
  }).finally(() => {
    clearTimeout(timer);
    done.abort();
  });
}
