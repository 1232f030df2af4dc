import { setFlagsFromString } from 'node:v8';

/** Plain numbers that V8 reads at each collection. Most of its other flags are not safe to change in a running process. */
function growHeapBy(youngFactor: number, oldPercent: number): void {
  setFlagsFromString(`--semi-space-growth-factor=${youngFactor}`);
  setFlagsFromString(`--heap-growing-percent=${oldPercent}`);
}

/** V8 sizes its heap for the machine: the young generation grows to tens of MiB, the old to four times what is live. */
export function keepHeapSmall(): void {
  growHeapBy(1, 30);
}

/** For parsing large lists, where a small heap spends half of the time on collecting. */
export function withRoomyHeap(work: () => Promise<void>): Promise<void> {
  growHeapBy(2, 100);
  return work().finally(keepHeapSmall);
}
