import { projectRun, shellRun } from '../harness/builders.js';
import type { Namespace } from '../harness/namespace.js';

/** Each step is a shell script, or that with more of a spec. By default only a trigger starts it. */
export const shellSchedule = (
  name: string,
  steps: Record<string, string | [string, object]>,
  spec: object = {},
): any => {
  const runs = Object.entries(steps).map(([step, how]) => ({
    name: step,
    spec: (typeof how === 'string' ? shellRun(step, how) : shellRun(step, ...how)).spec,
  }));
  return { ...projectRun(name, { schedule: '@every 999h', runs, ...spec }), kind: 'RunSchedule' };
};

export const scheduleLabel = (name: string) => ({ 'projectrun.dev/schedule': name });

/** Waits for a time that meets a check, or has this ID and phase. */
export async function waitForTime(ns: Namespace, name: string, wanted: any, timeout?: number) {
  const matches = (time: any) =>
    typeof wanted === 'function' ? wanted(time) : Object.entries(wanted).every(([key, value]) => time[key] === value);
  const { status } = await ns.waitFor('RunSchedule', name, (each) => each.status.times?.some(matches), { timeout });
  const time = status.times.find(matches);
  return { ...time, run: (step: string) => `${name}-${time.id}-${step}` };
}

/** Returns the time that it makes. */
export async function trigger(ns: Namespace, name: string, timeout?: number) {
  const value = `${(await ns.get('RunSchedule', name)).metadata.uid}/${crypto.randomUUID()}`;
  await ns.patch('RunSchedule', name, { metadata: { annotations: { 'projectrun.dev/trigger': value } } });
  return waitForTime(ns, name, { trigger: value }, timeout);
}
