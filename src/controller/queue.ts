import { setImmediate as nextTurn } from 'node:timers/promises';
import PQueue from 'p-queue';
import { Backlog, type Lane } from './backlog.js';
import type { Outcome, Turn } from './outcome.js';

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 30_000;
/** Reporting a failure changes the object. That change must not cancel the back-off, nor a real one wait it out. */
const LONGEST_BACKOFF_AFTER_CHANGE_MS = 1_000;
/** A longer delay overflows `setTimeout`, and fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** One group may fill only this share of the slots, so that one stuck namespace leaves room for the others. */
const GROUP_SHARE = { urgent: 0.875, other: 0.75 };
/** Work that needs no I/O would otherwise keep the event loop until the backlog is empty. */
const TURNS_BETWEEN_PAUSES = 20;

export interface QueueOptions {
  concurrency: number;
  work: (key: string, turn: Turn) => Promise<Outcome>;
  /** Groups take turns. */
  groupOf?: (key: string) => string;
  onError?: (key: string, error: unknown) => void;
  onDone?: (timing: { waitedSeconds: number; tookSeconds: number; failed: boolean }) => void;
}

/** The group of a key that begins with its namespace. */
export function namespaceOfKey(key: string): string {
  return key.slice(0, key.indexOf('/'));
}

interface Running {
  since: number;
  wakes: number;
  /** The key was added again meanwhile. */
  again?: Lane;
}

/** Runs one piece of work per key at a time, folds repeats, and backs off per key. */
export class KeyedQueue {
  // p-queue bounds the concurrency. Its tasks pick their keys only when they run, so a waiting key can become urgent.
  private readonly workers: PQueue;
  private readonly backlog: Backlog;
  private readonly groupOf: (key: string) => string;
  private readonly waitingSince = new Map<string, number>();
  private readonly running = new Map<string, Running>();
  private readonly runningInGroup = new Map<string, number>();
  private readonly retries = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly gathering = new Map<string, NodeJS.Timeout>();
  private stopped = false;

  constructor(private readonly options: QueueOptions) {
    this.groupOf = options.groupOf ?? (() => '');
    this.backlog = new Backlog(this.groupOf);
    this.workers = new PQueue({ concurrency: options.concurrency });
  }

  get depth(): number {
    return this.waitingSince.size;
  }

  /** How long the slowest piece of work under way has taken so far. */
  get longestRunningMs(): number {
    const now = performance.now();
    return Math.max(0, ...Array.from(this.running.values(), ({ since }) => now - since));
  }

  add(key: string, lane: Lane = 'fresh'): void {
    const turn = this.running.get(key);
    if (turn) {
      turn.wakes++;
      turn.again = lane === 'urgent' ? lane : (turn.again ?? 'resumed');
    } else {
      this.wait(key, lane);
      this.callWorker();
    }
  }

  /** Adds a key within this time, so that one turn answers a burst of changes. An earlier turn answers them too. */
  addWithin(milliseconds: number, key: string, lane: Lane): void {
    if (milliseconds === 0) this.add(key, lane);
    if (milliseconds === 0 || this.stopped || this.gathering.has(key)) return;
    const timer = setTimeout(() => {
      this.gathering.delete(key);
      this.add(key, lane);
    }, milliseconds);
    this.gathering.set(key, timer);
  }

  /** Takes no more work, and waits for what is under way. */
  async stop(): Promise<void> {
    this.stopped = true;
    for (const timer of [...this.timers.values(), ...this.gathering.values()]) clearTimeout(timer);
    await this.workers.onIdle();
  }

  private wait(key: string, lane: Lane): void {
    const waiting = this.waitingSince.has(key);
    if (this.stopped || (waiting && lane !== 'urgent')) return;
    if (!waiting) this.waitingSince.set(key, performance.now());
    this.backlog.add(key, lane);
  }

  /** A key that has no room is taken by the worker that makes some. */
  private callWorker(): void {
    if (this.workers.size === 0 && this.backlog.canTake(this.hasRoom)) void this.workers.add(() => this.drain());
  }

  private async drain(): Promise<void> {
    // Whoever added the key may be in the middle of updating a cache.
    await Promise.resolve();
    for (let turns = 1; !this.stopped; turns++) {
      const key = this.backlog.take(this.hasRoom);
      if (key === undefined) return;
      await this.run(key);
      if (turns % TURNS_BETWEEN_PAUSES === 0) await nextTurn();
    }
  }

  private readonly hasRoom = (group: string, lane: Lane): boolean => {
    const share = this.options.groupOf ? GROUP_SHARE[lane === 'urgent' ? 'urgent' : 'other'] : 1;
    return (this.runningInGroup.get(group) ?? 0) < Math.max(1, Math.floor(this.options.concurrency * share));
  };

  private async run(key: string): Promise<void> {
    const turn: Running = { since: performance.now(), wakes: 0, again: undefined };
    const waitedSeconds = (turn.since - (this.waitingSince.get(key) ?? turn.since)) / 1000;
    this.waitingSince.delete(key);
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    clearTimeout(this.gathering.get(key));
    this.gathering.delete(key);
    this.running.set(key, turn);
    this.count(key, 1);
    this.callWorker();
    const outcome = await this.options.work(key, turn).catch((error: unknown): Outcome => {
      this.options.onError?.(key, error);
      return { retry: true, retryAfterMs: (error as Outcome | undefined)?.retryAfterMs };
    });
    this.count(key, -1);
    this.running.delete(key);
    const failed = outcome.retry === true;
    this.options.onDone?.({ waitedSeconds, tookSeconds: (performance.now() - turn.since) / 1000, failed });

    if (failed || outcome.recheck) this.retries.set(key, (this.retries.get(key) ?? 0) + 1);
    else this.retries.delete(key);
    // Work that goes in rounds, each woken by the writes of the last, must not wait for more changes to gather.
    if (outcome.recheck && this.gathering.has(key)) turn.again ??= 'resumed';
    const again = outcome.answered === turn.wakes ? undefined : turn.again;
    if (again && !failed) this.wait(key, again);
    else this.schedule(key, outcome, again);
  }

  private schedule(key: string, { againAt = Infinity, retryAfterMs = 0 }: Outcome, again: Lane | undefined): void {
    const retries = this.retries.get(key);
    const longest = again ? LONGEST_BACKOFF_AFTER_CHANGE_MS : LONGEST_BACKOFF_MS;
    const backoff = retries ? Math.min(longest, FIRST_BACKOFF_MS * 2 ** (retries - 1)) : Infinity;
    const retryIn = Math.max(retryAfterMs, backoff * (0.75 + Math.random() / 4));
    const dueIn = againAt - Date.now();
    const delay = retries && dueIn <= 0 ? retryIn : Math.min(retryIn, Math.max(dueIn, 1));
    if (this.stopped || delay === Infinity) return;
    const timer = setTimeout(() => this.add(key, again ?? 'resumed'), Math.min(delay, LONGEST_TIMER_MS));
    this.timers.set(key, timer);
  }

  private count(key: string, change: number): void {
    const group = this.groupOf(key);
    const count = (this.runningInGroup.get(group) ?? 0) + change;
    if (count > 0) this.runningInGroup.set(group, count);
    else this.runningInGroup.delete(group);
  }
}
