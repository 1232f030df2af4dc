import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../harness/api.js';
import { linesOf } from '../harness/lines.js';

export type OnChange = (object: any, gone: boolean) => void;

/**
 * Reports every change of a collection from now on, and skips none: a watch that the server ends is resumed where it
 * stopped. `ended` rejects if the server no longer has that history.
 */
export async function everyChange(api: Api, path: string, signal: AbortSignal, onChange: OnChange) {
  let version: string = (await api.request('GET', `${path}?limit=1`)).metadata.resourceVersion;
  const watch = async () => {
    const query = `watch=true&allowWatchBookmarks=true&resourceVersion=${version}`;
    for await (const line of linesOf(await api.open('GET', `${path}?${query}`, { signal }))) {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') throw new Error(`The record of ${path} has a gap: ${object.message}`);
      version = object.metadata.resourceVersion;
      delete object.metadata.managedFields;
      if (type !== 'BOOKMARK') onChange(object, type === 'DELETED');
    }
  };
  const follow = async () => {
    for (;;) {
      await watch();
      await sleep(10, undefined, { signal });
    }
  };
  const ended = follow().catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  return { ended };
}
