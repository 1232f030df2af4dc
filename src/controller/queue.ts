import PQueue from 'p-queue';
import { Backlog } from './backlog.js';
import type { Outcome } from './outcome.js';

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 30_000;
/** A longer delay overflows `setTimeout`, and fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** One group may fill only this share of the slots, so that one stuck namespace leaves room for the others. */
const GROUP_SHARE = 0.75;

export interface QueueOptions {
  concurrency: number;
  work: (key: string) => Promise<Outcome>;
  /** Groups take turns. */
  groupOf?: (key: string) => string;
  onError?: (key: string, error: unknown) => void;
  onDone?: (timing: { waitedSeconds: number; tookSeconds: number; failed: boolean }) => void;
}

/** Runs one piece of work per key at a time, folds repeats, and backs off per key. */
export class KeyedQueue {
  // p-queue bounds the concurrency. Its tasks are turns that pick their key when they start, which lets a key that
  // waits become urgent.
  private readonly turns: PQueue;
  private readonly backlog: Backlog;
  private readonly groupOf: (key: string) => string;
  private readonly waitingSince = new Map<string, number>();
  private readonly running = new Map<string, { since: number; again?: 'urgent' | 'resumed' }>();
  private readonly runningInGroup = new Map<string, number>();
  private readonly failures = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private stopped = false;

  constructor(private readonly options: QueueOptions) {
    this.groupOf = options.groupOf ?? (() => '');
    this.backlog = new Backlog(this.groupOf);
    this.turns = new PQueue({ concurrency: options.concurrency });
  }

  get depth(): number {
    return this.waitingSince.size;
  }

  /** How long the slowest piece of work under way has taken so far. */
  get longestRunningMs(): number {
    const now = performance.now();
    return Math.max(0, ...Array.from(this.running.values(), ({ since }) => now - since));
  }

  add(key: string, { urgent = false } = {}): void {
    const running = this.running.get(key);
    if (running) running.again = urgent ? 'urgent' : (running.again ?? 'resumed');
    else this.enqueue(key, urgent ? 'urgent' : 'fresh');
  }

  /** Takes no more work, and waits for what is under way. */
  async stop(): Promise<void> {
    this.stopped = true;
    for (const timer of this.timers.values()) clearTimeout(timer);
    await this.turns.onIdle();
  }

  private enqueue(key: string, lane: 'urgent' | 'resumed' | 'fresh'): void {
    const waiting = this.waitingSince.has(key);
    if (this.stopped || (waiting && lane !== 'urgent')) return;
    if (!waiting) this.waitingSince.set(key, performance.now());
    this.backlog.add(key, lane);
    if (this.turns.size === 0) void this.turns.add(() => this.drain());
  }

  private async drain(): Promise<void> {
    // Whoever added the key may be in the middle of updating a cache.
    await Promise.resolve();
    const limit = Math.ceil(this.options.concurrency * (this.options.groupOf ? GROUP_SHARE : 1));
    const isFull = (group: string): boolean => (this.runningInGroup.get(group) ?? 0) >= limit;
    while (!this.stopped) {
      const key = this.backlog.take(isFull);
      if (key === undefined) return;
      if (this.depth > 1 && this.turns.size === 0) void this.turns.add(() => this.drain());
      await this.run(key);
    }
  }

  private async run(key: string): Promise<void> {
    const turn: { since: number; again?: 'urgent' | 'resumed' } = { since: performance.now() };
    const waitedSeconds = (turn.since - (this.waitingSince.get(key) ?? turn.since)) / 1000;
    this.waitingSince.delete(key);
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    this.running.set(key, turn);
    this.count(key, +1);
    const outcome = await this.options.work(key).catch((error: unknown): Outcome => {
      this.options.onError?.(key, error);
      return { retry: true, retryAfterMs: (error as Outcome | undefined)?.retryAfterMs };
    });
    this.count(key, -1);
    this.running.delete(key);
    const failed = outcome.retry === true;
    this.options.onDone?.({ waitedSeconds, tookSeconds: (performance.now() - turn.since) / 1000, failed });

    if (failed) this.failures.set(key, (this.failures.get(key) ?? 0) + 1);
    else this.failures.delete(key);
    // Reporting a failure changes the object, which must not cut the back-off short.
    if (turn.again === 'urgent' || (turn.again && !failed)) this.enqueue(key, turn.again);
    else this.schedule(key, outcome);
  }

  private schedule(key: string, { againAt = Infinity, retryAfterMs = 0 }: Outcome): void {
    const failures = this.failures.get(key);
    const backoff = failures ? Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures - 1)) : Infinity;
    const retryIn = Math.max(retryAfterMs, backoff * (0.75 + Math.random() / 4));
    const dueIn = againAt - Date.now();
    const delay = failures && dueIn <= 0 ? retryIn : Math.min(retryIn, Math.max(dueIn, 1));
    if (this.stopped || delay === Infinity) return;
    const lane = delay === retryIn ? 'fresh' : 'resumed';
    this.timers.set(
      key,
      setTimeout(() => this.enqueue(key, lane), Math.min(delay, LONGEST_TIMER_MS)),
    );
  }

  private count(key: string, change: number): void {
    const group = this.groupOf(key);
    const count = (this.runningInGroup.get(group) ?? 0) + change;
    if (count > 0) this.runningInGroup.set(group, count);
    else this.runningInGroup.delete(group);
  }
}
