import { createInterface } from 'node:readline';
import { ImageError } from './error.js';

export interface Progress {
  /** A line that stays. */
  line(text: string): void;
  /** The state of a transfer, which the next one replaces. */
  transfer(text: string): void;
}

interface EngineEvent {
  stream?: string;
  status?: string;
  id?: string;
  progressDetail?: { current?: number; total?: number };
  error?: string;
  errorDetail?: { message?: string };
}

/** Shows a build, pull or push, and returns its status lines. A failure is one more event in a stream that ends well. */
export async function followEvents(
  what: string,
  request: Promise<NodeJS.ReadableStream>,
  progress: Progress,
): Promise<string[]> {
  const statuses: string[] = [];
  const layers = new Map<string, number>();
  try {
    // Once a failure has ended the loop, an error of the connection would be uncaught.
    const lines = createInterface({ input: await request, crlfDelay: Infinity }).on('error', () => undefined);
    for await (const line of lines) {
      const event = JSON.parse(line || '{}') as EngineEvent;
      const failure = event.errorDetail?.message || event.error;
      if (failure) throw new Error(failure);
      if (event.stream?.trim()) progress.line(event.stream.trimEnd());
      if (event.id && event.progressDetail?.current) {
        layers.set(event.id, Math.max(layers.get(event.id) ?? 0, event.progressDetail.current));
        const bytes = [...layers.values()].reduce((sum, size) => sum + size);
        progress.transfer(`${event.status ?? ''}: ${(bytes / 1e6).toFixed(1)} MB`);
      } else if (event.status && !/^(?:Preparing|Waiting|Pulling fs layer|Verifying Checksum)$/.test(event.status)) {
        statuses.push(event.status);
        progress.line(event.id ? `${event.id}: ${event.status}` : event.status);
      }
    }
  } catch (error) {
    const cause = (error as Error).message.trim();
    const advice = /unauthorized|denied|authentication|no basic auth/i.test(cause) ? '; check `docker login`' : '';
    throw new ImageError(`${what} failed: ${cause}${advice}`);
  }
  return statuses;
}
