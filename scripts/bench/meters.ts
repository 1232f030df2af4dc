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

/** By the API server's own count, refused ones too. */
async function countRequests(api: Api, counts: (resource: string, verb: string) => boolean) {
  const metrics: string = await api.request('GET', '/metrics');
  const all = [...metrics.matchAll(/^apiserver_request_total\{.*,resource="(\w+)".*verb="(\w+)".*\} (\S+)$/gm)];
  return all.reduce((sum, [, resource, verb, count]) => sum + (counts(resource!, verb!) ? Number(count) : 0), 0);
}

/** Writes to anything that runs are made of. */
export const writes = (api: Api) =>
  countRequests(
    api,
    (resource, verb) =>
      /^(POST|PUT|PATCH|APPLY|DELETE)$/.test(verb) && !/^(leases|endpoint|selfsubject)/.test(resource),
  );

/** All but watches, of our kinds and their children. */
export const requests = (api: Api) =>
  countRequests(api, (resource, verb) => verb !== 'WATCH' && /^(projectrun|run[sv]|jobs|pods|events)/.test(resource));

export async function elapsedMs(work: () => Promise<unknown>) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
