import { InvalidSpec } from '../api/invalid-spec.js';
import type { RunSpec } from '../api/run-spec.js';
import { scalarsAsText } from '../api/values.js';
import type { Blueprint } from '../run/feature.js';
import { type Invocation, isScript, resolveInvocation } from './invocation.js';
import type { Mlproject } from './mlproject.js';
import { listNames } from './names.js';
import { readOnce } from './read-once.js';

/** A run's project and what it runs. Undefined with no project, or while the source is unread. Throws `InvalidSpec`. */
export function projectOf({
  spec,
  status,
}: Pick<Blueprint, 'spec' | 'status'>): { mlproject: Mlproject; invocation: Invocation } | undefined {
  if (!spec.project) return undefined;
  const parameters = Object.fromEntries(scalarsAsText(spec.project.parameters, 'spec.project.parameters'));
  const text = mlprojectOf({ spec, status });
  if (text === undefined && spec.source && !(status.source?.commit ?? status.source?.configMap)) return undefined;
  const { entryPoint = 'main' } = spec.project;
  if (text === undefined && !isScript(entryPoint)) {
    throw new InvalidSpec(
      `no entry point ${listNames([entryPoint])}: ${withoutMlproject(spec)}, or name a .py, .sh or .R file as the entry point`,
    );
  }
  const mlproject = readOnce(text, entryPoint);
  return { mlproject, invocation: resolveInvocation(mlproject, { entryPoint, parameters }) };
}

export function mlprojectOf({ spec, status }: Pick<Blueprint, 'spec' | 'status'>): string | undefined {
  return spec.project?.mlproject ?? status.source?.mlproject;
}

function withoutMlproject({ source }: RunSpec): string {
  if (!source) return 'there is no MLproject; give its text in project.mlproject, or a source that has it';
  if (!source.git) return 'the ConfigMap has no MLproject file at its top; add one';
  const where = source.git.subPath ? `in ${listNames([source.git.subPath])}` : 'at its top';
  return `the repository has no MLproject file ${where}; name the project's folder (source.git.subPath, or URL#folder)`;
}
