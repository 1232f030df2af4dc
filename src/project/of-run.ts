import { scalarsAsText } from '../api/values.js';
import type { Blueprint } from '../run/feature.js';
import { type Invocation, resolveInvocation } from './invocation.js';
import type { Mlproject } from './mlproject.js';
import { parseOnce } from './parse-once.js';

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
