import type { RunSpec } from '../../api/run-spec.js';
import { DEFAULT_CONTAINER, mainContainerOf } from '../draft.js';

// MLflow overwrites the name, image and command of a Job template's first container, so real files have any text there.

const VALID_NAME = /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/;
const APPARMOR = 'container.apparmor.security.beta.kubernetes.io/';

type Mapping = Record<string, unknown>;

/**
 * Makes the first container of an unchecked Job template acceptable, in place: it gets a name if Kubernetes would
 * refuse its own, and loses a malformed image or command that the run replaces. Returns warnings.
 */
export function repairFirstContainer(template: unknown, spec: RunSpec): string[] {
  const podTemplate = mappingAt(template, 'spec', 'template');
  const annotations = mappingAt(podTemplate, 'metadata', 'annotations');
  const containers = mappingsIn(mappingAt(podTemplate, 'spec').containers);
  const [first, ...others] = [...containers, ...mappingsIn(mappingAt(podTemplate, 'spec').initContainers)];
  if (!first || containers.length === 0) return [];

  const warnings: string[] = [];
  const { name } = first;
  const taken = new Set(others.map((other) => other.name));
  if (name !== undefined && (typeof name !== 'string' || !VALID_NAME.test(name) || taken.has(name))) {
    let free = 'main';
    for (let number = 0; taken.has(free); number++) free = `container-${number}`;
    first.name = free;
    // A name that another container has goes on meaning that one.
    if (typeof name === 'string' && !taken.has(name)) {
      renameInFields(template, name, free);
      renameInAnnotations(annotations, name, free);
    }
    warnings.push(`the first container is named "${free}", since Kubernetes would refuse ${JSON.stringify(name)}`);
  }

  const pod = { metadata: { annotations }, spec: { containers } } as unknown as Parameters<typeof mainContainerOf>[0];
  if ((mainContainerOf(pod) as unknown) === first) {
    const isWords = Array.isArray(first.command) && first.command.every((word) => typeof word === 'string');
    if (!isWords && (spec.command ?? spec.project)) delete first.command;
    if (typeof first.image !== 'string' && (spec.image ?? spec.project)) delete first.image;
  }
  return warnings;
}

/** `resourceFieldRef`, in variables and volumes, and the rules of `podFailurePolicy` all call it `containerName`. */
function renameInFields(value: unknown, from: string, to: string): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, field] of Object.entries(value) as [string, unknown][]) {
    const isReference = key === 'resourceFieldRef' || key === 'onExitCodes';
    if (isReference && isMapping(field) && field.containerName === from) field.containerName = to;
    renameInFields(field, from, to);
  }
}

function renameInAnnotations(annotations: Mapping, from: string, to: string): void {
  if (annotations[DEFAULT_CONTAINER] === from) annotations[DEFAULT_CONTAINER] = to;
  if (annotations[APPARMOR + from] === undefined) return;
  annotations[APPARMOR + to] = annotations[APPARMOR + from];
  Reflect.deleteProperty(annotations, APPARMOR + from);
}

/** What is of the wrong shape counts as empty here, and the schema then refuses it by name. */
function mappingAt(value: unknown, ...path: string[]): Mapping {
  const found = path.reduce((parent, key) => (isMapping(parent) ? parent[key] : undefined), value);
  return isMapping(found) ? found : {};
}

function mappingsIn(list: unknown): Mapping[] {
  return Array.isArray(list) && list.every(isMapping) ? list : [];
}

function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
