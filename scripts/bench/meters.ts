import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../../test/harness/api.js';

const MS_PER_TICK = 10;
/** Leaves room for the profiler. */
const IDLE_MS_PER_SECOND = 50;

/** User and system time, of all the process's threads. */
export function cpuMs(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
  return (Number(fields[13]) + Number(fields[14])) * MS_PER_TICK;
}

/** The most resident memory that the process has had. */
export const peakMiB = (pid: number) =>
  Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;

/** Resolves when the process has done next to nothing for a second. */
export async function idle(pid: number) {
  let last = -Infinity;
  while (cpuMs(pid) - last > IDLE_MS_PER_SECOND) {
    last = cpuMs(pid);
    await sleep(1000);
  }
}

/** Writes to anything that runs are made of, refused ones too, by the API server's own count. */
export async function writes(api: Api) {
  const metrics: string = await api.request('GET', '/metrics');
  const counter = /^apiserver_request_total\{.*resource="(\w+)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$/gm;
  const counted = [...metrics.matchAll(counter)].filter(
    ([, resource]) => !/^(leases|endpoint|selfsubject)/.test(resource!),
  );
  return counted.reduce((sum, [, , count]) => sum + Number(count), 0);
}

export async function elapsedMs(work: () => Promise<unknown>) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
