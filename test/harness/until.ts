import { setTimeout as sleep } from 'node:timers/promises';

export const WAIT_TIMEOUT = 240_000;
export type Falsy = false | 0 | '' | null | undefined;

/** Polls until the check gives something truthy. A check that throws counts as "not yet". */
export async function until<T>(
  what: string,
  check: () => T | Falsy | Promise<T | Falsy>,
  {
    timeout = WAIT_TIMEOUT,
    interval = 200,
    signal,
  }: { timeout?: number; interval?: number; signal?: AbortSignal } = {},
): Promise<T> {
  const deadline = Date.now() + timeout;
  let cause: unknown;
  while (Date.now() < deadline) {
    signal?.throwIfAborted();
    try {
      const result = await check();
      if (result) return result;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
    await sleep(interval);
  }
  throw new Error(`Timed out after ${timeout / 1000} s waiting for ${what}`, { cause });
}
