import QuickLRU from 'quick-lru';
import { InvalidSpec } from '../api/invalid-spec.js';
import { scalarsAsText } from '../api/values.js';
import type { Blueprint } from '../run/feature.js';
import { type Invocation, resolveInvocation } from './invocation.js';
import { type Mlproject, parseMlproject } from './mlproject.js';

// Every reconcile asks, a sweep shares one file, and a large file takes a second to parse.
const parsed = new QuickLRU<string | undefined, Mlproject | InvalidSpec>({ maxSize: 50 });

function parseOnce(text: string | undefined): Mlproject {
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

/** A run's project and what it runs. Undefined with no project, or while the source is unread. Throws `InvalidSpec`. */
export function projectOf({
  spec,
  status,
}: Pick<Blueprint, 'spec' | 'status'>): { mlproject: Mlproject; invocation: Invocation } | undefined {
  if (!spec.project) return undefined;
  const parameters = Object.fromEntries(scalarsAsText(spec.project.parameters, 'spec.project.parameters'));
  const text = spec.project.mlproject ?? status.source?.mlproject;
  if (text === undefined && spec.source && !(status.source?.commit ?? status.source?.configMap)) return undefined;
  const mlproject = parseOnce(text);
  return { mlproject, invocation: resolveInvocation(mlproject, { entryPoint: spec.project.entryPoint, parameters }) };
}
