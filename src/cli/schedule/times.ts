import { SCHEDULE_DEFAULTS, type ScheduleSpec } from '../../api/schedule.js';
import { offsetsOf, timetableOf } from '../../kinds/schedule/timetable.js';

// How a schedule's times read to a person.

const NEXT_TIMES = 3;

/** Such as `Sat 2027-01-02 02:00`, with seconds only if it has any. */
function clockText(time: number, offset: number): string {
  const shown = new Date(time + offset);
  return `${shown.toUTCString().slice(0, 3)} ${shown.toISOString().slice(0, 19).replace('T', ' ').replace(/:00$/, '')}`;
}

/** By the clocks of a zone. Throws `InvalidSpec`. */
export function timeText(time: number, zone: string): string {
  return clockText(time, offsetsOf(zone)(time));
}

/** In the schedule's zone, and in this machine's where that differs. `created` is where `@every` counts from. Throws `InvalidSpec`. */
export function nextTimes(spec: Pick<ScheduleSpec, 'schedule' | 'timeZone'>, created: number, now: number): string[] {
  const [next, zone] = [timetableOf(spec, created), spec.timeZone ?? SCHEDULE_DEFAULTS.timeZone];
  const lines: string[] = [];
  for (let time = next(now); time < Infinity && lines.length < NEXT_TIMES; time = next(time)) {
    const [there, here] = [timeText(time, zone), clockText(time, -60_000 * new Date(time).getTimezoneOffset())];
    lines.push(`${there} ${zone}${here === there ? '' : ` (${here} local time)`}`);
  }
  return lines;
}
