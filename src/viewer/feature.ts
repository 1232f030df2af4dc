import { InvalidSpec } from '../api/invalid-spec.js';
import { runViewers } from '../api/kinds.js';
import type { ViewerSpec } from '../api/viewer.js';
import { isDeleting, isOwnedBy } from '../kube/objects.js';
import { sameJson } from '../kube/same.js';
import { disown } from '../run/children.js';
import type { Draft } from '../run/draft.js';
import type { Feature, Plan, RunView } from '../run/feature.js';
import { draftJob } from '../run/job/make.js';
import { FEATURE_NAME, isViewerName, viewerName } from './names.js';
import { found, isOwnedByRuns, join } from './sharing.js';
import { wantedViewer } from './wanted.js';

/** `spec.tensorboard`: keeps a run among the owners of the one viewer that it asks for. */
const viewerFeature: Feature = {
  name: FEATURE_NAME,
  auxiliary: true,
  appliesTo: ({ run, spec, status, cache }) =>
    Boolean(spec.tensorboard ?? status.tensorboard) || cache.ownedBy(runViewers, run.metadata.uid).length > 0,
  plan(view) {
    const { run, cache } = view;
    const { status = { tensorboard: undefined }, actions = [], ...rest } = planRequest(view);
    const unwanted = cache
      .ownedBy(runViewers, run.metadata.uid)
      .filter(({ metadata }) => metadata.name !== status.tensorboard?.viewer)
      // A viewer that somebody else put under the run, to have it deleted with it, is theirs.
      .filter(({ metadata }) => isViewerName(metadata.name));
    return { ...rest, status, actions: [...actions, ...unwanted.flatMap((viewer) => disown(runViewers, viewer, run))] };
  },
};

export const viewerFeatures = (): Feature[] => [viewerFeature];

function planRequest(view: RunView): Plan {
  const request = view.spec.tensorboard;
  const wasRefused = view.status.reason === 'InvalidSpec' && !view.status.jobName;
  if (!request || wasRefused || isDeleting(view.run)) return {};
  try {
    const draft = draftUnlessRefused(view);
    if (!draft) return {};
    const { pod, main } = draft;
    // Only the user's own: a build adds more as it goes, which would replace the viewer while someone looks at it.
    const { imagePullSecrets } = draftJob(view, []).pod;
    return planViewer(view, wantedViewer(request, { pod: { ...pod, imagePullSecrets }, main }));
  } catch (error) {
    if (!(error instanceof InvalidSpec)) throw error;
    return { warnings: [error.message] };
  }
}

/** A spec that makes no Job fails the run, whose message says why. That is no trouble of the viewer's. */
function draftUnlessRefused(view: RunView): Draft | undefined {
  try {
    return view.draft();
  } catch (error) {
    if (error instanceof InvalidSpec && !view.status.jobName) return undefined;
    throw error;
  }
}

function planViewer({ run, cache, now }: RunView, spec: ViewerSpec): Plan {
  const name = viewerName(spec, 'runs');
  const viewer = cache.get(runViewers, { namespace: run.metadata.namespace, name });
  const status = { tensorboard: { viewer: name, url: viewer?.status?.url } };
  if (!viewer) return { status, actions: [found(run, name, spec)] };
  if (isOwnedBy(viewer, run.metadata.uid)) {
    const { phase, message = '' } = viewer.status ?? {};
    return { status, warnings: phase === 'Failed' ? [`RunViewer "${name}" failed: ${message}`] : [] };
  }
  // Only its owners are told when a viewer goes.
  if (isDeleting(viewer)) return { status, retry: true };
  // One that was restored from a backup has lost its owners, but not its spec.
  if (isOwnedByRuns(viewer) || sameJson(viewer.spec, spec)) return { status, actions: [join(run, viewer, now)] };
  return { warnings: [`RunViewer "${name}" is in the way, and no run owns it: delete it`], retry: true };
}
