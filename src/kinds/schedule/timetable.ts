import { Cron } from 'croner';
import QuickLRU from 'quick-lru';
import { SCHEDULE_DEFAULTS, type ScheduleSpec } from '../../api/schedule.js';
import { DURATION, InvalidSpec, millisecondsOf } from '../../api/values.js';
import { messageOf } from '../../kube/errors.js';
import { listNames } from '../../workload/diagnosis/messages.js';

/**
 * Gives the first scheduled time after a moment, in milliseconds since the epoch. The times are a fixed set of whole
 * seconds, from whichever moment they are asked for.
 */
export type Timetable = (after: number) => number;

const [SECOND, MINUTE, DAY] = [1000, 60_000, 86_400_000];

/** `@every` counts from `origin`, the schedule's creation. Throws `InvalidSpec`. */
export function timetableOf(spec: Pick<ScheduleSpec, 'schedule' | 'timeZone'>, origin: number): Timetable {
  const [text, zone] = [spec.schedule.trim(), spec.timeZone ?? SCHEDULE_DEFAULTS.timeZone];
  const refuse = (fault: string): never => {
    throw new InvalidSpec(`spec.schedule ${listNames([text])} ${fault}`);
  };
  const offsetAt = offsetsOf(zone);
  if (/^(CRON_)?TZ=/.test(text)) refuse('names a time zone: put that in spec.timeZone');
  if (text.startsWith('@every')) {
    const duration = text.slice('@every'.length).trim();
    const given = new RegExp(DURATION).test(duration) ? millisecondsOf(duration) : 0;
    if (given === 0 || given > 3660 * DAY) refuse('needs a duration of up to ten years, as in @every 1h30m');
    const period = Math.max(1, Math.floor(given / SECOND)) * SECOND;
    return (after) => origin + Math.max(1, Math.floor((after - origin) / period) + 1) * period;
  }

  const fields = (NICKNAMES.get(text) ?? text).split(/\s+/).map(asLibraryReadsIt);
  if (fields.length !== SIZES.length || fields.includes('') || text.includes(':'))
    refuse('must be five fields (minute, hour, day of the month, month, day of the week), or a name such as @daily');
  // A schedule of every hour keeps its pace when the clocks change. Any other goes by what the clock shows.
  const isHourly = /^(\*|0\/1|0-23(\/1)?)$/.test(fields[1] ?? '');
  let cron: Cron;
  try {
    cron = new Cron(fields.join(' '), { sloppyRanges: true, ...(isHourly ? { timezone: zone } : { utcOffset: 0 }) });
  } catch (error) {
    return refuse(`is not valid: ${messageOf(error).replace(/^CronPattern: /, '')}`);
  }
  const next: Timetable = (after) => cron.nextRun(new Date(after))?.getTime() ?? Infinity;
  if (next(origin) === Infinity) refuse('names a day that never comes');
  return isHourly ? next : byTheClock(next, offsetAt);
}

const NICKNAMES = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

/** The first value of each field, and how many it has. */
const SIZES = [
  [0, 60],
  [0, 24],
  [1, 31],
  [1, 12],
  [0, 7],
] as const;

/** A CronJob also takes empty items, signs and steps past the field's end, and reads a step of 1 as no restriction. */
function asLibraryReadsIt(field: string, index: number): string {
  const [first, size] = SIZES[index] ?? [0, Infinity];
  const items = field
    .replace(/[?*](-\w+)?/g, '*')
    .replace(/\+(?=\d)/g, '')
    .split(',')
    .filter(Boolean);
  if (items.some((item) => /^\*(\/0*1)?$/.test(item))) return '*';
  return items
    .map((item) => {
      const [, start = '', step] = /^([^-/]+)(?:-[^/]+)?\/(\d+)$/.exec(item) ?? [];
      return Number(step) >= size ? start.replace('*', String(first)) : item;
    })
    .join();
}

/**
 * `next` goes by the clock's readings, written as if they were UTC. A reading that comes twice counts the first time, and one
 * that is skipped counts when the clock jumps past it. The library runs some such times twice, and loses others.
 */
function byTheClock(next: Timetable, offsetAt: (time: number) => number): Timetable {
  const firstShown = (reading: number): number => {
    for (let shown = reading; ; shown += MINUTE) {
      const times = [shown - offsetAt(shown - DAY), shown - offsetAt(shown + DAY)];
      const first = Math.min(...times.filter((time) => time + offsetAt(time) === shown));
      if (first < Infinity) return first;
    }
  };
  return (after) => {
    for (let reading = next(after + offsetAt(after)); reading < Infinity; reading = next(reading)) {
      const time = firstShown(reading);
      if (time > after) return time;
    }
    return Infinity;
  };
}

/** Making one takes far longer than using it. */
const formats = new QuickLRU<string, Intl.DateTimeFormat>({ maxSize: 100 });

/** How far a zone's clocks are ahead of UTC at a time. Throws `InvalidSpec`. */
export function offsetsOf(timeZone: string): (time: number) => number {
  const unknown = (): InvalidSpec =>
    new InvalidSpec(`spec.timeZone ${listNames([timeZone])} is not known: use a name such as Europe/Paris`);
  // Intl would take BST for Bangladesh, and AST for Alaska.
  if (/^(?!UTC|UCT|GMT|[CEMW]ET|[EMH]ST|PRC|RO[CK])[a-z]{3}$/i.test(timeZone)) throw unknown();
  let format: Intl.DateTimeFormat;
  try {
    format = formats.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    throw unknown();
  }
  formats.set(timeZone, format);
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([-+])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
  };
}

/** The latest time from `from` to `until`, both included. It takes few steps, however many lie between. */
export function latestTime(timetable: Timetable, from: number, until: number): number | undefined {
  if (timetable(from - SECOND) > until) return undefined;
  // The answer is the first time after `low`.
  let [low, high] = [from - SECOND, Math.floor(until / SECOND) * SECOND];
  if (timetable(timetable(low)) > until) return timetable(low);
  while (high - low > SECOND) {
    const middle = low + Math.floor((high - low) / 2 / SECOND) * SECOND;
    if (timetable(middle) <= until) low = middle;
    else high = middle;
  }
  return timetable(low);
}
