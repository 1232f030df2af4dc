import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import QuickLRU from 'quick-lru';
import { InvalidSpec } from '../api/invalid-spec.js';
import { narrowTo } from './excerpt.js';
import { type Mlproject, parseMlproject } from './mlproject.js';

// Every reconcile asks for its run's project, a sweep shares one file, and a large file takes half a second to parse.

interface Reading {
  key: string;
  /** The UIDs of the runs that keep it. */
  runs: Set<string>;
  result?: Mlproject | InvalidSpec;
}

/** What unfinished runs need stays, however many they are. For anyone else, only the latest readings do. */
const kept = new Map<string, Reading>();
const keptFor = new Map<string, Reading>();
const recent = new QuickLRU<string, Reading>({ maxSize: 16 });

const turns = new PQueue({ concurrency: 1 });
const SLOW_MS = 10;

/** The part of an MLproject that one entry point needs. Throws `InvalidSpec`. */
export function readOnce(text: string | undefined, entryPoint = 'main'): Mlproject {
  const result = resultOf(readingOf(text, entryPoint), text, entryPoint);
  if (result instanceof InvalidSpec) throw result;
  return result;
}

/**
 * Reads a file so that `readOnce` has it. Parsing blocks the process, so files take turns, the smallest first, and
 * after a slow one the process gets as long for its other work.
 */
export async function readAhead(text: string | undefined, entryPoint = 'main'): Promise<void> {
  const reading = readingOf(text, entryPoint);
  if (reading.result) return;
  const read = (): void => {
    const start = performance.now();
    resultOf(reading, text, entryPoint);
    // It may have been pushed out while it waited.
    recent.set(reading.key, reading);
    const tookMs = performance.now() - start;
    if (tookMs > SLOW_MS) void turns.add(() => sleep(tookMs), { priority: 1 });
  };
  await turns.add(read, { priority: -(text?.length ?? 0) });
}

/** Keeps a run's project until `release`, or until the run keeps another. */
export function keep(uid: string, text: string | undefined, entryPoint = 'main'): void {
  const reading = readingOf(text, entryPoint);
  if (keptFor.get(uid) === reading) return;
  release(uid);
  reading.runs.add(uid);
  keptFor.set(uid, reading);
  kept.set(reading.key, reading);
}

export function release(uid: string): void {
  const reading = keptFor.get(uid);
  keptFor.delete(uid);
  if (!reading?.runs.delete(uid) || reading.runs.size > 0) return;
  kept.delete(reading.key);
  // The run's ending may yet be tracked.
  recent.set(reading.key, reading);
}

function readingOf(text: string | undefined, entryPoint: string): Reading {
  // V8 hashes a long string by its length alone, so the text itself would make a slow key.
  const key = `${text === undefined ? '' : createHash('sha256').update(text).digest('base64')} ${entryPoint}`;
  const known = kept.get(key) ?? recent.get(key);
  if (known) return known;
  const reading = { key, runs: new Set<string>() };
  recent.set(key, reading);
  return reading;
}

function resultOf(reading: Reading, text: string | undefined, entryPoint: string): Mlproject | InvalidSpec {
  try {
    return (reading.result ??= narrowTo(parseMlproject(text), entryPoint));
  } catch (error) {
    if (!(error instanceof InvalidSpec)) throw error;
    return (reading.result = error);
  }
}
