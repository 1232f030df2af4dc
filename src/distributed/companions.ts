import { create, remove } from '../kube/actions.js';
import { isLive, isOwnedBy, type KubeObject, type Manifest, type Pod } from '../kube/objects.js';
import { services, type Resource } from '../kube/resources.js';
import { childLabels, childMetadata } from '../run/children.js';
import type { Plan, RunView } from '../run/feature.js';

/** A child that the run's pods need: it is made before the first of them, and deleted after the last. */
export interface Companion {
  resource: Resource;
  metadata: ReturnType<typeof childMetadata>;
  /** The rest of the object. Called only to create it. */
  body: () => Omit<Manifest, 'metadata'>;
}

export function planCompanions(view: RunView, companions: Companion[], pods: readonly Pod[]): Plan {
  const { stage, cache, run } = view;
  const isOver = stage === 'stopping' || stage === 'ended' || stage === 'expired';
  const isOurs = (object: KubeObject): boolean => isOwnedBy(object, run.metadata.uid);
  const found = companions.map((companion) => ({
    ...companion,
    object: cache.get(companion.resource, companion.metadata),
  }));

  if (isOver) {
    const ours = found.flatMap(({ resource, object }) => (object && isOurs(object) ? remove(resource, object) : []));
    return { actions: pods.some(isLive) ? [] : ours };
  }
  const actions = found.flatMap(({ resource, metadata, body, object }) =>
    object ? [] : create(resource, { ...body(), metadata }),
  );
  const taken = found.find(({ object }) => object && !isOurs(object));
  if (!taken) return { actions };
  const message = `${taken.resource.kind} "${taken.metadata.name}" does not belong to this run: delete it`;
  return {
    actions,
    retry: true,
    ...(view.job ? { warnings: [message] } : { hold: { reason: 'ConfigError', message } }),
  };
}

/** Gives the main Job's pods names in DNS, from before they are ready: they must meet to become so. */
export function headlessService(run: KubeObject, ports?: { name: string; port: number }[]): Companion {
  const spec = { clusterIP: 'None', publishNotReadyAddresses: true, selector: childLabels(run, 'main'), ports };
  return { resource: services, metadata: childMetadata(run, 'main'), body: () => ({ spec }) };
}
