import { InvalidSpec } from '../api/invalid-spec.js';
import { findEntryPoint } from './invocation.js';
import { maxMlprojectBytes } from './limits.js';
import type { Mlproject } from './mlproject.js';
import { listNames } from './names.js';

/** A project with no other entry point. It goes into status, the Job and MLflow, so aliases must not make it large. */
export function narrowTo(project: Mlproject, entryPoint: string): Mlproject {
  const declared = findEntryPoint(project, entryPoint);
  const narrow = {
    ...project,
    entryPoints: new Map(project.entryPoints.has(entryPoint) ? [[entryPoint, declared]] : []),
  };
  if (Buffer.byteLength(excerptOf(narrow)) <= maxMlprojectBytes) return narrow;
  throw new InvalidSpec(
    `MLproject: entry point ${listNames([entryPoint])} and docker_env, written out, are over the limit of 256 KiB: move large values into a file`,
  );
}

/** A project as the text of an MLproject. Defaults become strings, so keep their spelling. */
export function excerptOf(project: Mlproject): string {
  const dockerEnv = {
    image: project.image,
    volumes: project.volumes,
    environment: project.environment.map(({ name, value }) => (value === undefined ? name : [name, value])),
  };
  const entryPoints = [...project.entryPoints].map(
    ([name, { command, parameters }]) => [name, { command, parameters: Object.fromEntries(parameters) }] as const,
  );
  const json = JSON.stringify({
    name: project.name,
    ...(project.environmentField && { [project.environmentField]: project.image ? dockerEnv : null }),
    entry_points: Object.fromEntries(entryPoints),
  });
  // Unescaped, the replacement character would be taken for a file in another encoding.
  return json.replaceAll('\uFFFD', '\\uFFFD');
}
