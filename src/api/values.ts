import parseDuration from 'parse-duration';
import { InvalidSpec } from './invalid-spec.js';

/** How a duration is written, in a spec and on the command line. */
export const DURATION = '^([0-9]+([.][0-9]+)?(ms|s|m|h|d|w))+$';

/** A duration that the schema has accepted, in milliseconds. */
export function millisecondsOf(duration: string): number {
  return parseDuration(duration) ?? 0;
}

/** Parameters or tags as text. Refuses what YAML has visibly damaged; `field` is their path, for the message. */
export function scalarsAsText(values: Record<string, unknown> | undefined, field: string): Map<string, string> {
  return new Map(Object.entries(values ?? {}).map(([key, value]) => [key, scalarAsText(key, value, field)]));
}

function scalarAsText(key: string, value: unknown, field: string): string {
  if (key === 'true' || key === 'false') {
    const spellings = key === 'true' ? 'y, yes or on' : 'n, no or off';
    throw new InvalidSpec(
      `${field} has the key ${key}, which is how YAML reads an unquoted ${spellings}: quote the key`,
    );
  }
  if (typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new InvalidSpec(`${field}.${key} is too large a number to be exact: quote it`);
  }
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return String(value);
  throw new InvalidSpec(`${field}.${key} must be a string, a number or a boolean: quote it`);
}
