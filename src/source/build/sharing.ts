import { projectRuns, type ProjectRun } from '../../api/kinds.js';
import { ROLE_LABEL } from '../../api/labels.js';
import { amend, update, type Action } from '../../kube/actions.js';
import { isDeleting, isOwnedBy, type Job, type KubeObject, type Manifest } from '../../kube/objects.js';
import { jobs, type Resource } from '../../kube/resources.js';
import { disown, sharedOwner } from '../../run/children.js';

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

export function join(resource: Resource, object: KubeObject, run: ProjectRun): Action[] {
  const owners = object.metadata.ownerReferences ?? [];
  if (isOwnedBy(object, run.metadata.uid) || isDeleting(object) || owners.length >= MAX_OWNERS) return [];
  const owner = sharedOwner(projectRuns, run);
  return owners.length > 0
    ? [amend(resource, object, { '/metadata/ownerReferences/-': owner })]
    : [update(resource, object, { metadata: { ownerReferences: [owner] } })];
}

/** The last owner deletes the Job in the foreground, which ties its pod to the run until that has stopped. */
export function leave(job: Job, run: ProjectRun): Action[] {
  return isDeleting(job) ? [] : disown(jobs, job, run, 'Foreground');
}
