import { projectRuns, type ProjectRun } from '../../api/kinds.js';
import { ROLE_LABEL } from '../../api/labels.js';
import { update, type Action } from '../../kube/actions.js';
import type { PatchOperation } from '../../kube/client.js';
import { isDeleting, isOwnedBy, type Job, type KubeObject, type Manifest } from '../../kube/objects.js';
import { jobs, type Resource } from '../../kube/resources.js';
import { sharedOwner } from '../../run/children.js';

/** Each owner adds to the object's size and is woken by its changes. Further runs use a build without owning it. */
const MAX_OWNERS = 1000;

export const buildLabels = { [ROLE_LABEL]: 'build' };

export function isBuild({ metadata }: KubeObject): boolean {
  return metadata.labels?.[ROLE_LABEL] === 'build';
}

export function sharedMetadata(run: ProjectRun, name: string): Manifest['metadata'] & { name: string } {
  const ownerReferences = [sharedOwner(projectRuns, run)];
  return { name, namespace: run.metadata.namespace, labels: buildLabels, ownerReferences };
}

/** A change that holds whatever others have changed meanwhile, so that fifty runs need not take turns. */
export function amend(resource: Resource, object: KubeObject, path: string, value: unknown): Action {
  const patch: PatchOperation[] = [
    { op: 'test', path: '/metadata/uid', value: object.metadata.uid },
    { op: 'add', path, value },
  ];
  return { verb: 'patch', resource, object, patch };
}

export function join(resource: Resource, object: KubeObject, run: ProjectRun): Action[] {
  const owners = object.metadata.ownerReferences ?? [];
  if (isOwnedBy(object, run.metadata.uid) || isDeleting(object) || owners.length >= MAX_OWNERS) return [];
  const owner = sharedOwner(projectRuns, run);
  return owners.length > 0
    ? [amend(resource, object, '/metadata/ownerReferences/-', owner)]
    : [update(resource, object, { metadata: { ownerReferences: [owner] } })];
}

/** Both ways out hold only if nobody has joined or left meanwhile, so exactly the last owner deletes the Job. */
export function leave(job: Job, run: ProjectRun): Action[] {
  if (isDeleting(job)) return [];
  const ownerReferences = job.metadata.ownerReferences?.filter(({ uid }) => uid !== run.metadata.uid) ?? [];
  if (ownerReferences.length > 0) return [update(jobs, job, { metadata: { ownerReferences } })];
  // In the foreground, the Job ties its pod to the run until that has stopped.
  return [{ verb: 'delete', resource: jobs, object: job, propagation: 'Foreground', ifUnchanged: true }];
}
