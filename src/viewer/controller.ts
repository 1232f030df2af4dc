import { runViewers } from '../api/kinds.js';
import type { Outcome } from '../controller/outcome.js';
import type { Action } from '../kube/actions.js';
import { Stale, type Cluster } from '../kube/cluster.js';
import { ApiError } from '../kube/errors.js';
import { isDeleting, type Ref } from '../kube/objects.js';
import { services } from '../kube/resources.js';
import type { Context, Controller } from '../run/context.js';
import type { Finding } from '../run/diagnosis/finding.js';
import { explainTrouble } from '../run/lifecycle/trouble.js';
import { decide } from './decide.js';
import { expiryOf, statusOf, waitingFor } from './status.js';
import { viewersTouchedBy, watches } from './watches.js';

const DEFAULT_IMAGE = 'tensorflow/tensorflow:2.20.0';

export function viewerController({ settings }: Context): Controller {
  return {
    resource: runViewers,
    watches,
    alsoWakes: viewersTouchedBy,
    reconcile: (ref, cluster) => reconcile(ref, cluster, settings.tensorboardImage ?? DEFAULT_IMAGE),
  };
}

async function reconcile(ref: Ref, cluster: Cluster, image: string): Promise<Outcome> {
  const viewer = cluster.cache.get(runViewers, ref);
  if (!viewer || isDeleting(viewer)) return {};
  const now = Date.now();
  const { standing, actions } = decide(viewer, cluster.cache, image, now);
  const expiry = expiryOf(viewer) ?? 0;
  const againAt = expiry > now ? expiry : undefined;
  try {
    const refusal = await perform(actions, cluster);
    const hasService = cluster.cache.ownedBy(services, viewer.metadata.uid).length > 0;
    await cluster.writeStatus(
      runViewers,
      viewer,
      statusOf(viewer, refusal ? waitingFor(refusal) : standing, hasService, now),
    );
    return { againAt, retry: refusal && !refusal.fatal };
  } catch (error) {
    if (error instanceof Stale) return { againAt, recheck: true };
    throw error;
  }
}

/** Stops at the first action that the API server refuses, and says why. */
async function perform(actions: Action[], cluster: Cluster): Promise<Finding | undefined> {
  for (const action of actions) {
    try {
      await cluster.perform(action);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return explainTrouble({ error, action });
    }
  }
  return undefined;
}
