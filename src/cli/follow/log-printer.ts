import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { RunStatus } from '../../api/run-status.js';
import type { KubeClient } from '../../kube/client.js';
import { hasStatus } from '../../kube/errors.js';
import { printable } from '../../run/diagnosis/text.js';
import type { Attempt } from './attempts.js';
import { LogCursor } from './log-cursor.js';
import { say } from './report.js';

const recentBytes = 16 * 1024;

/** Leaves a terminal the colours and line redrawing of progress bars, and nothing else that it would obey. */
export function tameEscapes(latin1: string): string {
  return latin1.replace(/\xc2[\x80-\x9f]|(?![\b\t\n\r\x80-\x9f])\p{Cc}(?:\[[\d;]*[mAK])?/gu, (match) =>
    match.length > 2 && match.startsWith('\x1b') ? match : '',
  );
}

/** Writes the logs of a run's attempts to standard output, each once. */
export class LogPrinter {
  /** By pod, not by attempt: just after a restart, a request for one attempt can be answered with the next. */
  private readonly cursors = new Map<string, LogCursor>();
  private readonly begun = new Set<string>();
  private readonly finished = new Set<string>();
  private recent = '';

  constructor(private readonly client: KubeClient) {}

  get hasRead(): boolean {
    return this.begun.size > 0;
  }

  unfinished(attempts: Attempt[]): Attempt[] {
    return attempts.filter(({ id }) => !this.finished.has(id));
  }

  skip({ id }: Attempt): void {
    this.finished.add(id);
  }

  /** Goes on from where it was. A stream can end early with no error, so only a read after the end finishes a log. */
  async print({ id, pod, container, previous, ended }: Attempt, following?: AbortSignal): Promise<void> {
    const cursor = this.cursors.get(pod.metadata.uid) ?? new LogCursor();
    const follow = following !== undefined && !ended;
    const query = { container, previous, follow, timestamps: true, sinceTime: cursor.time };
    try {
      const log = await this.client.logs(pod.metadata, {
        query,
        signal: following,
        timeoutMs: follow ? 300_000 : 60_000,
      });
      if (this.hasRead && !this.begun.has(id)) say(`--- next attempt, in pod ${pod.metadata.name} ---`);
      this.begun.add(id);
      this.cursors.set(pod.metadata.uid, cursor);
      // The container may have restarted unseen, so that this is the next attempt's log. The cursor drops repeats.
      if (!previous && pod.spec.restartPolicy === 'OnFailure') {
        const options = { query: { ...query, previous: true, follow: false }, signal: following };
        const earlier = await this.client.logs(pod.metadata, options).catch(() => undefined);
        if (earlier) await this.copy(earlier, cursor);
      }
      await this.copy(log, cursor);
      if (!follow) this.finished.add(id);
    } catch (error) {
      // The pod is gone, or its container's log is.
      if (!hasStatus(error, 404) && !(ended && hasStatus(error, 400))) throw error;
      this.finished.add(id);
    }
  }

  /** Prints the tail that the operator kept, unless it has just been printed: it can be another pod's, or a build's. */
  printTail({ logTail = '' }: RunStatus): void {
    const tail = printable(logTail).trimEnd();
    const lastLine = tail.slice(tail.lastIndexOf('\n') + 1);
    if (printable(Buffer.from(this.recent, 'latin1').toString()).includes(lastLine)) return;
    say('--- the end of the log, as kept in the status ---');
    console.log(tail);
  }

  private async copy(log: Readable, cursor: LogCursor): Promise<void> {
    for await (const text of cursor.newText(log.setEncoding('latin1'))) await this.write(text);
  }

  private async write(text: string): Promise<void> {
    this.recent = (this.recent + text).slice(-recentBytes);
    const { stdout } = process;
    if (!stdout.write(stdout.isTTY ? tameEscapes(text) : text, 'latin1')) await once(stdout, 'drain');
  }
}
