import { projectRuns, runViewers, type ProjectRun } from '../api/kinds.js';
import type { RunViewer, ViewerSpec } from '../api/viewer.js';
import { amend, create, update, type Action } from '../kube/actions.js';
import { timestamp } from '../kube/objects.js';
import { sharedOwner } from '../run/children.js';
import { WOKEN_AT } from './names.js';

// Each run that asks for a viewer is one of its owners, so Kubernetes deletes it with the last of them.

export function isOwnedByRuns(viewer: RunViewer): boolean {
  return viewer.metadata.ownerReferences?.some(({ kind }) => kind === projectRuns.kind) ?? false;
}

export function found(run: ProjectRun, name: string, spec: ViewerSpec): Action {
  const metadata = { name, namespace: run.metadata.namespace, ownerReferences: [sharedOwner(projectRuns, run)] };
  return create(runViewers, { metadata, spec });
}

/** Also wakes the viewer: a run that joins has new curves to show. */
export function join(run: ProjectRun, viewer: RunViewer, now: number): Action {
  const { ownerReferences, annotations } = viewer.metadata;
  const owner = sharedOwner(projectRuns, run);
  if (!ownerReferences || !annotations) {
    const metadata = {
      ownerReferences: [...(ownerReferences ?? []), owner],
      annotations: { [WOKEN_AT]: timestamp(now) },
    };
    return update(runViewers, viewer, { metadata });
  }
  return amend(runViewers, viewer, {
    '/metadata/ownerReferences/-': owner,
    [`/metadata/annotations/${WOKEN_AT.replace('/', '~1')}`]: timestamp(now),
  });
}
