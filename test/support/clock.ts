import { until } from '../harness/index.js';

/** For cases about deadlines, where the passing of time is itself the condition. */
export async function untilSecondsAfter(seconds: number, time: string | number = Date.now()) {
  const due = new Date(time).getTime() + seconds * 1000;
  await until(`${seconds} s have passed`, () => Date.now() > due);
}

export const secondsBetween = (from: string, to: string) => (Date.parse(to) - Date.parse(from)) / 1000;
