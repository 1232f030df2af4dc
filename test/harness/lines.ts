import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

/** The lines of a response. Left early, readline alone would turn the connection's later error into an uncaught one. */
export async function* linesOf(response: Readable) {
  try {
    yield* createInterface(response).on('error', () => undefined);
  } finally {
    response.destroy();
  }
}
