import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type StandInLog, startLogNode } from '../../test/support/log-node.js';
import { cpuMs, elapsedMs, peakMiB, writes } from './meters.js';
import { leavePod } from './pod.js';
import { inParallel, type Track } from './track.js';

const metrics = { names: ['loss', 'accuracy'], step: 'step', totalSteps: 1_000_000 };
/** Longer than a round of writes for 1,000 runs. */
const PHASE_MS = 70_000;
const CANCELS = 5;

const stamp = () => `${new Date().toISOString().replace('Z', '000000Z')} `;

/** What each flood repeats. Their timestamps stay at the start, as those of a reader that falls behind do. */
const floods: Record<string, (time: string) => string | Buffer> = {
  lines: (time) => `${time}step=1 loss=0.5\n`.repeat(1000),
  endless: () => 'x'.repeat(65_536),
  binary: (time) => Buffer.from(randomBytes(65_536).toString('latin1').replaceAll('\n', `\n${time}`), 'latin1'),
};

function pour(block: (time: string) => string | Buffer) {
  return (response: ServerResponse) => {
    const time = stamp();
    const data = block(time);
    const next = () => {
      while (response.write(data));
    };
    response.on('drain', next).write(time);
    next();
  };
}

/** Running runs that each print a line a second: a fifth of them, then all, then all beside three floods. */
export async function reporting(track: Track, runs: number) {
  const { api, credentials } = track.plane;
  const { pid } = track.process;
  const node = await startLogNode(api, credentials);
  const logs = new Map<string, StandInLog>();
  const start = async (name: string, prepare?: (log: StandInLog) => void) => {
    const job = await track.launch(name, undefined, { metrics });
    (prepare ?? ((log) => logs.set(name, log)))(node.logOf(job.name));
    await leavePod(track, job, job.name, { node: node.name, isRunning: true });
  };
  const names = Array.from({ length: runs }, (_, index) => `run-${index}`);

  // A tenth of them print at each tick. The step is the time, so status shows how old it is.
  let tick = 0;
  const printing = setInterval(() => {
    const due = [...logs.values()].filter((_, index) => index % 10 === tick % 10);
    for (const log of due)
      log.print(`step=${Date.now() / 1000 - beganAt} loss=${Math.random()} accuracy=${Math.random()}`);
    tick++;
  }, 100);
  const beganAt = Math.floor(Date.now() / 1000);
  const shown = new Map<string, number>();
  const latest = new Map<string, any>();
  let delay = 0;
  track.onStatus((name, status) => {
    latest.set(name, status);
    const [before, step] = [shown.get(name), status?.progress?.step];
    if (!logs.has(name) || step === undefined || step === before) return;
    // The value that waited longest came a second after the last that was shown.
    if (before !== undefined) delay = Math.max(delay, Date.now() / 1000 - beganAt - before - 1);
    shown.set(name, step);
  });

  const measure = async (phase: string, milliseconds: number) => {
    const [writesBefore, cpuBefore, from] = [await writes(api), cpuMs(pid), performance.now()];
    delay = 0;
    await sleep(milliseconds);
    const [written, seconds] = [(await writes(api)) - writesBefore, (performance.now() - from) / 1000];
    const figures = {
      Writes: written / seconds,
      Delay: delay,
      Cores: (cpuMs(pid) - cpuBefore) / 1000 / seconds,
      MiB: peakMiB(pid),
      CancelMs: 0,
    };
    for (const name of [...logs.keys()].slice(0, CANCELS)) {
      logs.delete(name);
      const took = await elapsedMs(() => Promise.all([track.next('deletion', name), track.cancel(name)]));
      figures.CancelMs = Math.max(figures.CancelMs, took);
      await sleep(500);
    }
    return Object.fromEntries(Object.entries(figures).map(([name, value]) => [phase + name, value]));
  };
  const admit = async (some: string[]) => {
    await inParallel(some, (name) => start(name));
    while (some.some((name) => !shown.has(name))) await sleep(500);
  };

  try {
    await admit(names.slice(0, runs / 5));
    const few = await measure('few', PHASE_MS / 2);
    await admit([...names.slice(runs / 5), ...names.slice(0, 2 * CANCELS).map((name) => `${name}-more`)]);
    const calm = await measure('calm', PHASE_MS);
    for (const [name, block] of Object.entries(floods)) await start(name, (log) => (log.fault = pour(block)));
    const flooded = await measure('flooded', PHASE_MS);

    const says = (name: string, words: string) => String(latest.get(name).warnings).includes(words);
    for (const name of Object.keys(floods))
      assert(says(name, 'sampled'), `The flood "${name}" is not said to be sampled`);
    assert(calm.calmDelay! <= 17 || says(names.at(-1)!, 'late'), 'Late values are not said to be late');
    assert(![...logs.keys()].some((name) => says(name, 'missing')), 'A flood has cost another run its values');
    return { ...few, ...calm, ...flooded };
  } finally {
    clearInterval(printing);
    node.stop();
  }
}
