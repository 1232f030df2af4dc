import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMs, elapsedMs, idle, median, peakMiB, writes } from './meters.js';
import { leavePod } from './pod.js';
import { CONTAINER, inParallel, NAMESPACES, type Track } from './track.js';

const SINGLE_RUNS = 30;
const POD_CHANGES = 1500;
/** Lets the writes that follow a step finish, so that they are not timed with the next. */
const PAUSE_MS = 100;

const numbered = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

/** One run at a time, on an idle server. The first is not counted: it waits for the contestant to start. */
async function latencies(track: Track) {
  const [toJob, toStatus]: [number[], number[]] = [[], []];
  await idle(track.process.pid);
  for (const name of numbered('single', SINGLE_RUNS + 1)) {
    let job: any;
    toJob.push(await elapsedMs(async () => (job = await track.launch(name))));
    await sleep(PAUSE_MS);
    toStatus.push(await elapsedMs(() => Promise.all([track.next('Succeeded', name), track.complete(job)])));
    await sleep(PAUSE_MS);
  }
  return { toJobMs: median(toJob.slice(1)), toStatusMs: median(toStatus.slice(1)) };
}

/** Submits every run, completes the Jobs once all exist, and waits until every run says so. */
async function burst(track: Track, runs: number) {
  const { pid } = track.process;
  const names = numbered('burst', runs);
  const jobs = Promise.all(names.map((name) => track.next('Job', name)));
  const endings = Promise.all(names.map((name) => track.next('Succeeded', name)));
  const start = { cpu: cpuMs(pid), writes: await writes(track.plane.api) };
  const ms = await elapsedMs(async () => {
    await inParallel(names, (name) => track.submit(name));
    await inParallel(await jobs, (job) => track.complete(job));
    await endings;
  });
  await idle(pid);
  const ownWrites = 2 * runs;
  return {
    runsPerSecond: (1000 * runs) / ms,
    cpuMsPerRun: (cpuMs(pid) - start.cpu) / runs,
    writesPerRun: ((await writes(track.plane.api)) - start.writes - ownWrites) / runs,
    peakMiB: peakMiB(pid),
  };
}

export async function race(track: Track, runs: number) {
  return { ...(await latencies(track)), ...(await burst(track, runs)) };
}

/** The race, and then two restarts: one left alone, and one with a run submitted as the process starts. */
export async function raceAndRestart(track: Track, runs: number) {
  const figures = await race(track, runs);
  await track.process.stop();
  const writesBefore = await writes(track.plane.api);
  await track.start();
  await track.ready();
  await idle(track.process.pid);
  const restartWrites = (await writes(track.plane.api)) - writesBefore;
  const restartMiB = peakMiB(track.process.pid);

  await track.process.stop();
  const firstJobMs = await elapsedMs(() => Promise.all([track.start(), track.launch('newcomer')]));
  return { ...figures, peakMiB: Math.max(figures.peakMiB, restartMiB), restartWrites, firstJobMs };
}

/** The runs pile up while the operator is down. Urgent things then happen while it works through them. */
export async function backlog(track: Track, runs: number) {
  await track.launch('running');
  await idle(track.process.pid);
  await track.process.stop();
  const names = numbered('backlog', runs);
  await inParallel(names, (name) => track.submit(name));
  let served = 0;
  const jobs = names.map((name) => track.next('Job', name).then(() => served++));
  await track.start();
  await Promise.race(jobs);

  const last = names.toSorted().at(-1)!;
  const [cancelMs, cancelWaitingMs, otherNamespaceMs] = await Promise.all([
    elapsedMs(() => Promise.all([track.next('deletion', 'running'), track.cancel('running')])),
    elapsedMs(() => Promise.all([track.next('Cancelled', last), track.cancel(last)])),
    elapsedMs(() => track.launch('neighbour', NAMESPACES[1])),
  ]);
  assert(served < runs, 'The backlog was gone before the measurement ended');
  return { cancelMs: Math.max(cancelMs, cancelWaitingMs), otherNamespaceMs };
}

/** How much more memory it takes when others' pods and Jobs appear under its watch, or are there when it starts. */
export async function strangers(track: Track, count: number) {
  const settledMiB = async () => {
    await track.ready();
    await idle(track.process.pid);
    return peakMiB(track.process.pid);
  };
  const alone = await settledMiB();
  const spec = { containers: [{ name: 'main', ...CONTAINER }], restartPolicy: 'Never' };
  await inParallel(numbered('stranger', count), async (name) => {
    const metadata = { name, namespace: NAMESPACES[0] };
    await track.plane.api.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec });
    await track.plane.api.create({ apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template: { spec } } });
  });
  const watching = await settledMiB();
  await track.process.stop();
  await track.start();
  return { extraMiB: Math.max(watching, await settledMiB()) - alone };
}

/** What each finished run adds to the peak when its pod is kept too, as it is in a real cluster. */
export async function withPods(track: Track, runs: number) {
  const peakAfter = async (prefix: string, count: number) => {
    await inParallel(numbered(prefix, count), async (name) => {
      const job = await track.launch(name);
      await leavePod(track, job);
      await Promise.all([track.next('Succeeded', name), track.complete(job)]);
    });
    return peakMiB(track.process.pid);
  };
  const warm = await peakAfter('warm', runs / 4);
  const full = await peakAfter('more', (runs * 3) / 4);
  return { peakMiB: full, kibPerRun: (1024 * (full - warm)) / ((runs * 3) / 4) };
}

/** The CPU that one change of a pod takes in a Job of many pods, and in a Job of four, for as many changes. */
export async function wide(track: Track, podCount: number) {
  const { pid } = track.process;
  const { api } = track.plane;
  const cpuMsPerChange = async (run: string, count: number) => {
    const job = await track.launch(run);
    const names = numbered(job.name, count);
    await inParallel(names, (name) => leavePod(track, job, name));
    await idle(pid);
    const before = cpuMs(pid);
    for (let change = 0; change < POD_CHANGES; change++) {
      const path = api.path('Pod', `${names[change % count]}/status`, job.namespace);
      await api.request('PATCH', path, { status: { message: String(change) } }, 'application/merge-patch+json');
    }
    await idle(pid);
    return (cpuMs(pid) - before) / POD_CHANGES;
  };
  await cpuMsPerChange('warm', 4);
  return { smallCpuMs: await cpuMsPerChange('small', 4), wideCpuMs: await cpuMsPerChange('wide', podCount) };
}
