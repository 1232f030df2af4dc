import type { ProjectRun } from '../api/kinds.js';
import { ROLE_LABEL, RUN_UID_LABEL } from '../api/labels.js';
import type { Container, Pod } from '../kube/objects.js';
import type { Query } from '../kube/resources.js';
import { CliError } from './output.js';

export function podsOf({ metadata }: ProjectRun, role: 'main' | 'worker' = 'main'): Query {
  return { labelSelector: `${RUN_UID_LABEL}=${metadata.uid},${ROLE_LABEL}=${role}` };
}

/** The container that a user has asked for. */
export function containerNamed({ spec }: Pod, name: string): Container {
  const all = [...(spec.initContainers ?? []), ...spec.containers];
  const container = all.find((each) => each.name === name);
  if (container) return container;
  const names = all.map((each) => each.name).join(', ');
  throw new CliError(`the run has no container ${JSON.stringify(name)}: it has ${names}`);
}
