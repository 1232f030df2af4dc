import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { latestTime, timetableOf } from '../../../../src/kinds/schedule/timetable.js';

const [MINUTE, HOUR] = [60_000, 3_600_000];
/** A Friday. */
const START = Date.parse('2027-01-01T00:00:30Z');

function timesOf(schedule: string, count: number, from = START, timeZone?: string) {
  const next = timetableOf({ schedule, timeZone }, START);
  return Array.from({ length: count }, () => new Date((from = next(from))).toISOString().slice(5, 19));
}

test.each([
  ['0 2 * * *', ['01-01T02:00:00', '01-02T02:00:00']],
  [' 00\t02  * * *\n', ['01-01T02:00:00', '01-02T02:00:00']],
  ['5/25 * * * *', ['01-01T00:05:00', '01-01T00:30:00', '01-01T00:55:00', '01-01T01:05:00']],
  ['? ? ? * ?', ['01-01T00:01:00']],
  ['1,,1-2, * * * *', ['01-01T00:01:00', '01-01T00:02:00', '01-01T01:01:00']],
  ['*/90 * * * *', ['01-01T01:00:00', '01-01T02:00:00']],
  ['0 */24 */40 * *', ['02-01T00:00:00', '03-01T00:00:00']],
  ['0 0 * Feb-dec/3 SUN', ['02-07T00:00:00']],
  // Two restricted days mean either, and a step of 1 is no restriction.
  ['0 0 */2 * mon', ['01-03T00:00:00', '01-04T00:00:00', '01-05T00:00:00']],
  ['0 0 */1 * mon', ['01-04T00:00:00', '01-11T00:00:00']],
  ['0 0 15 * */1', ['01-15T00:00:00']],
  ['0 0 29 2 *', ['02-29T00:00:00']],
  ['+0 0 15 * +1', ['01-04T00:00:00']],
  ['@every 500ms', ['01-01T00:00:31']],
  ['@hourly', ['01-01T01:00:00']],
  ['@midnight', ['01-02T00:00:00']],
  ['@weekly', ['01-03T00:00:00']],
  ['@monthly', ['02-01T00:00:00']],
  ['@every 1h30m', ['01-01T01:30:30', '01-01T03:00:30']],
  ['@every 2.5s', ['01-01T00:00:32', '01-01T00:00:34']],
])('%j has the times %j', (schedule, times) => {
  expect(timesOf(schedule, times.length)).toEqual(times);
});

test.each([
  ['', 'five fields'],
  ['0 2 * *', 'five fields'],
  ['0 0 2 * * *', 'five fields'],
  ['@reboot', 'five fields'],
  ['2027-01-05T00:00:00', 'five fields'],
  ['0 25 * * *', 'hour: 25'],
  ['*/0 * * * *', 'is not valid'],
  ['5-1 * * * *', 'is not valid'],
  [', * * * *', 'five fields'],
  ['0 0 30 2 *', 'never comes'],
  ['CRON_TZ=Europe/Paris 0 2 * * *', 'put that in spec.timeZone'],
  ['@every day', 'needs a duration'],
  ['@every 0s', 'needs a duration'],
])('%j is refused: %s', (schedule, why) => {
  expect(() => timesOf(schedule, 1)).toThrow(why);
});

test.each(['Paris', 'Local', '', 'BST', 'ist'])('the zone %j is refused', (zone) => {
  expect(() => timesOf('@daily', 1, START, zone)).toThrow('use a name such as Europe/Paris');
});

describe('when the clocks change', () => {
  const [spring, autumn] = ['2027-03-27T23:50Z', '2027-10-30T23:50Z'].map(Date.parse);

  test.each([
    ['30 2 * * *', spring, ['03-28T01:00:00', '03-29T00:30:00']],
    ['0,30 2,3 * * *', spring, ['03-28T01:00:00', '03-28T01:30:00', '03-29T00:00:00']],
    ['30 2 * * *', autumn, ['10-31T00:30:00', '11-01T01:30:00']],
    ['0,30 2,3 * * *', autumn, ['10-31T00:00:00', '10-31T00:30:00', '10-31T02:00:00']],
    ['15 * * * *', autumn, ['10-31T00:15:00', '10-31T01:15:00', '10-31T02:15:00']],
  ])('%j in Paris, from %d, has the times %j', (schedule, from, times) => {
    expect(timesOf(schedule, times.length, from, 'Europe/Paris')).toEqual(times);
  });

  // With changes of half an hour, of two hours, and at midnight.
  const changes = Object.entries({
    'Europe/Paris': ['2027-03-28T01:00Z', '2027-10-31T01:00Z'],
    'America/New_York': ['2027-03-14T07:00Z', '2027-11-07T06:00Z'],
    'Australia/Lord_Howe': ['2027-04-03T15:00Z', '2027-10-02T15:30Z'],
    'America/Santiago': ['2027-04-04T03:00Z', '2027-09-05T04:00Z'],
    'Antarctica/Troll': ['2027-03-28T01:00Z', '2027-10-31T01:00Z'],
  }).flatMap(([zone, times]) => times.map((time) => [zone, Date.parse(time)] as const));

  test.each(changes)(
    'the times in %s around %d are those that a watcher of the clock would find',
    (timeZone, change) => {
      const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
      const ticks = Array.from({ length: 12 * 60 }, (_, minute) => change - 6 * HOUR + minute * MINUTE);
      const readings = ticks.map((tick) => Date.parse(`${format.format(tick)}Z`));
      expect(readings.at(-1)! - readings[0]!).not.toBe(ticks.at(-1)! - ticks[0]!);

      const some = (values: number[]) => fc.subarray(values, { minLength: 1 });
      const hourLists = fc.option(some([0, 1, 2, 3, 4, 22, 23]), { nil: undefined });
      const property = fc.property(some([0, 10, 30, 45, 59]), hourLists, fc.nat(9 * 3600), (minutes, hours, offset) => {
        const matches = (reading: number) =>
          minutes.includes(new Date(reading).getUTCMinutes()) &&
          (hours?.includes(new Date(reading).getUTCHours()) ?? true);
        let highest = readings[0]!;
        const expected = ticks.filter((_, index) => {
          let isDue = !hours && matches(readings[index]!);
          for (; hours && highest < readings[index]!; highest += MINUTE) isDue ||= matches(highest + MINUTE);
          return isDue;
        });
        const next = timetableOf({ schedule: `${minutes.join()} ${hours?.join() ?? '*'} * * *`, timeZone }, START);
        const found: number[] = [];
        const from = ticks[0]! + offset * 1000;
        for (let time = next(from); time <= ticks.at(-1)!; time = next(time)) found.push(time);
        expect(found).toEqual(expected.filter((time) => time > from));
      });
      fc.assert(property, { seed: 1, numRuns: 60 });
    },
  );
});

test('the latest of the times that have passed is found without going through them', () => {
  const schedules = fc.constantFrom('*/7 * * * *', '30 2 * * 1', '0 0 1 1 *', '@every 45s');
  const property = fc.property(schedules, fc.nat(4e7), fc.nat(1e11), (schedule, start, length) => {
    const next = timetableOf({ schedule, timeZone: 'Europe/Paris' }, START);
    const [from, until] = [START + start * 1000, START + start * 1000 + length];
    let calls = 0;
    const latest = latestTime((after) => (calls++, next(after)), from, until);
    expect(calls).toBeLessThan(40);
    if (latest === undefined) expect(next(from - 1000)).toBeGreaterThan(until);
    else
      expect([latest >= from, latest <= until, next(latest - 1000), next(latest) > until]).toEqual([
        true,
        true,
        latest,
        true,
      ]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
