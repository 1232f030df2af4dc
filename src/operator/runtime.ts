import { setFlagsFromString } from 'node:v8';

/**
 * V8 sizes its heap for the machine: it lets the young generation grow to tens of MiB, and the old one to four times
 * what is live. These are the flags that still take effect in a running process.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}
