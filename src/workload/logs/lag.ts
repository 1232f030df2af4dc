/** A log that comes slower than this has no backlog, whatever its node's clock says. */
const SLOW_BYTES_PER_SECOND = 64 * 1024;
/** How long a line may take to arrive. */
export const RECENT_MS = 3_000;

/** Tells for how long a stream has been working off a backlog. */
export class Lag {
  private caughtUpAt: number;
  private askedAt: number;
  private waitedMs = 0;
  private bytes = 0;

  constructor(private readonly now: () => number) {
    this.caughtUpAt = this.askedAt = now();
  }

  onChunk(bytes: number): void {
    this.waitedMs += this.now() - this.askedAt;
    this.bytes += bytes;
    if (this.waitedMs < 1000) return;
    if (this.bytes < (SLOW_BYTES_PER_SECOND * this.waitedMs) / 1000) this.caughtUpAt = this.now();
    this.waitedMs = this.bytes = 0;
  }

  /** Call it before asking for the next chunk, with the time of the last line. */
  measure(printedAt: number): number {
    this.askedAt = this.now();
    if (this.askedAt - printedAt < RECENT_MS) this.caughtUpAt = this.askedAt;
    return this.askedAt - this.caughtUpAt;
  }
}
