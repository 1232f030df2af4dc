import * as z from 'zod';
import { update, type Action } from '../../kube/actions.js';
import { isOwnedBy, type ConfigMap, type KubeObject } from '../../kube/objects.js';
import { configMaps } from '../../kube/resources.js';
import { childMetadata } from '../../run/children.js';
import type { RunView } from '../../run/feature.js';
import type { Companion } from '../companions.js';
import type { Group } from './group.js';
import { boundsOf } from './size.js';

/** The operator's side of the ConfigMap that provider.py describes. The user's code can write anything there. */

const request = z.object({
  sequence: z.int32().min(0),
  replicas: z.record(z.string(), z.int()),
  workersToDelete: z.array(z.string()),
});

export type ScaleRequest = z.infer<typeof request>;

interface Exchange {
  companion: Companion;
  /** A request that status has yet to acknowledge. */
  request?: ScaleRequest;
  actions: Action[];
  warnings: string[];
}

export function exchangeMetadata(run: KubeObject): Companion['metadata'] {
  return childMetadata(run, 'main', 'scale');
}

/** Publishes only what status has stored, so that a request is acknowledged together with its effect. */
export function exchangeOf({ run, status, cache, stage }: RunView, groups: Group[]): Exchange {
  const metadata = exchangeMetadata(run);
  const acknowledged = status.ray?.acknowledged ?? 0;
  const state = JSON.stringify({ acknowledged, groups: Object.fromEntries(groups.map(published)) });
  const companion = { resource: configMaps, metadata, body: () => ({ data: { state } }) };
  const stored = cache.get(configMaps, metadata);
  if (stage !== 'active' || !stored || !isOwnedBy(stored, run.metadata.uid)) {
    return { companion, actions: [], warnings: [] };
  }

  const actions = stored.data?.state === state ? [] : [update(configMaps, stored, { data: { state } })];
  try {
    const latest = requestIn(stored);
    return { companion, actions, warnings: [], request: latest && latest.sequence > acknowledged ? latest : undefined };
  } catch {
    return { companion, actions, warnings: [`the request in ConfigMap "${metadata.name}" is malformed, and ignored`] };
  }
}

function requestIn({ data }: ConfigMap): ScaleRequest | undefined {
  return data?.request === undefined ? undefined : request.parse(JSON.parse(data.request));
}

/** Workers whose pods are yet to be made are listed too, or Ray would ask for them again. */
function published({ spec, roster, nameOf, workers }: Group): [string, object] {
  const addresses = roster.members.map((index): [string, string | null] => {
    const worker = workers.get(index);
    return [nameOf(index), (worker?.state === 'Running' ? worker.pod.status?.podIP : undefined) ?? null];
  });
  return [spec.name, { ...boundsOf(spec), workers: Object.fromEntries(addresses) }];
}
