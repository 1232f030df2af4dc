import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { contestants } from './contestants.js';
import { elapsedMs, idle, requests } from './meters.js';
import { CONTAINER, inParallel, NAMESPACES, type Track } from './track.js';

const [namespace] = NAMESPACES;
const MINUTE_MS = 60_000;
const REST_MS = 10_000;
const CANCELS = 5;
const LINKS = 30;

/** Many schedules rest, and then all fire at the same second while runs beside them are cancelled. */
export async function schedules(track: Track, count: number) {
  const victims = Array.from({ length: CANCELS }, (_, index) => `victim-${index}`);
  for (const name of victims) await track.launch(name);
  const due = new Date(Math.ceil((Date.now() + 2 * REST_MS + count * 25) / MINUTE_MS) * MINUTE_MS);
  const spec = {
    schedule: `${due.getUTCMinutes()} ${due.getUTCHours()} * * *`,
    runs: [{ name: 'run', spec: CONTAINER }],
  };
  const names = Array.from({ length: count }, (_, index) => `nightly-${index}`);
  const { apiVersion } = contestants.operator;
  await inParallel(names, (name) =>
    track.plane.api.create({ apiVersion, kind: 'RunSchedule', metadata: { name, namespace }, spec }),
  );
  await idle(track.process.pid);
  const before = await requests(track.plane.api);
  assert(due.getTime() - Date.now() > REST_MS && before > count, 'The schedules were not at rest in time');
  await sleep(due.getTime() - Date.now() - 1000);
  const restingRequests = (await requests(track.plane.api)) - before;

  const id = due.toISOString().replace(/[-:]/g, '').replace('T', '-').slice(0, 13);
  let served = 0;
  const jobs = names.map((name) => track.next('Job', `${name}-${id}-run`).then(() => served++));
  await sleep(due.getTime() - Date.now());
  const cancels: number[] = [];
  for (const name of victims) {
    cancels.push(await elapsedMs(() => Promise.all([track.next('deletion', name), track.cancel(name)])));
    await sleep(count / 2);
  }
  assert(served < count, 'The burst was over before the measurement ended');
  await Promise.all(jobs);
  return { restingRequests, cancelMs: Math.max(...cancels), burstMs: Date.now() - due.getTime() };
}

/** The longest time from the end of one run's Job to the creation of the next's, in a chain. */
export async function chain(track: Track) {
  for (let link = LINKS; link > 0; link--)
    await track.submit(`link-${link}`, namespace, { needs: [{ name: `link-${link - 1}` }] });
  let job = await track.launch('link-0');
  const times: number[] = [];
  for (let link = 1; link <= LINKS; link++)
    times.push(
      await elapsedMs(
        async () => ([job] = await Promise.all([track.next('Job', `link-${link}`), track.complete(job)])),
      ),
    );
  return { nextMs: Math.max(...times) };
}
