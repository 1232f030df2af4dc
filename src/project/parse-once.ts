import QuickLRU from 'quick-lru';
import { InvalidSpec } from '../api/invalid-spec.js';
import { type Mlproject, parseMlproject } from './mlproject.js';

// Every reconcile asks, a sweep shares one file, and a large file takes a second to parse.
const parsed = new QuickLRU<string | undefined, Mlproject | InvalidSpec>({ maxSize: 50 });

export function parseOnce(text: string | undefined): Mlproject {
  let result = parsed.get(text);
  if (!result) {
    try {
      result = parseMlproject(text);
    } catch (error) {
      if (!(error instanceof InvalidSpec)) throw error;
      result = error;
    }
    parsed.set(text, result);
  }
  if (result instanceof InvalidSpec) throw result;
  return result;
}
