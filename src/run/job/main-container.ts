import type { RunSpec } from '../../api/run-spec.js';
import type { Container } from '../../kube/objects.js';
import { sameJson } from '../../kube/same.js';
import { mergeEnv } from '../draft.js';

/** Puts the run's own container fields onto the main container. Returns warnings of what they displace. */
export function applyContainerFields(main: Container, spec: RunSpec): string[] {
  const { image, command, args, resources, env, envFrom } = structuredClone({
    image: spec.image,
    command: spec.command,
    args: spec.args,
    resources: spec.resources,
    env: spec.env,
    envFrom: spec.envFrom,
  });
  const replacing = {
    ...(image !== undefined && { image }),
    ...(command && { command, args: undefined }),
    ...(args && { args }),
    ...(resources && { resources }),
  };
  const displaced = Object.entries(replacing)
    .filter(
      ([field, value]) => !isBlank(main[field as keyof Container]) && !sameJson(main[field as keyof Container], value),
    )
    .map(([field]) => field);
  Object.assign(main, replacing);
  if (env) main.env = mergeEnv(main.env, env);
  if (envFrom) main.envFrom = [...(main.envFrom ?? []), ...envFrom];
  if (displaced.length === 0) return [];
  return [
    `spec.jobTemplate: the fields directly under spec replace ${displaced.join(', ')} of container "${main.name}"`,
  ];
}

function isBlank(value: unknown): boolean {
  return value === undefined || sameJson(value, {});
}
