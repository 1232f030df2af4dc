import { posix } from 'node:path';

const MAX_KEY_LENGTH = 250;

export const KEY_RULE = `up to ${MAX_KEY_LENGTH} letters, digits, spaces and "_-.:/", forming a plain relative path`;

/** MLflow's rule for the name of a tag or a parameter. One bad name would have it refuse the whole request. */
export function isMlflowKey(key: string): boolean {
  if (key.length > MAX_KEY_LENGTH) return false;
  const plainPath = posix.normalize(key) === key && key !== '.' && !/^(\.\.|\/)|\/$/.test(key);
  return /^[\p{L}\p{N}_/.\- :]+$/u.test(key) && plainPath;
}
