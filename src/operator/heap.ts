import { setFlagsFromString } from 'node:v8';

/** A plain number that V8 reads at each collection. Most of its other flags are not safe to change in a running process. */
function growHeapBy(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}

/** V8 would let the old generation grow to four times what is live. */
export function keepHeapSmall(): void {
  growHeapBy(30);
}

/** For parsing large lists, where a small heap spends half of the time on collecting. */
export function withRoomyHeap(work: () => Promise<void>): Promise<void> {
  growHeapBy(100);
  return work().finally(keepHeapSmall);
}
