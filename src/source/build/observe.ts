import type { BuildSpec } from '../../api/source.js';
import type { KubeClient } from '../../kube/client.js';
import type { ConfigMap, Job, ServiceAccount } from '../../kube/objects.js';
import { configMaps, jobs, serviceAccounts } from '../../kube/resources.js';
import type { RunView } from '../../run/feature.js';
import { isPrepared } from '../prepared.js';
import { builderPod, sharedCopyName, type Images } from './job.js';
import { isBuild } from './sharing.js';

export interface BuildFacts {
  /** Read only while the run has no build. */
  account?: ServiceAccount;
  /** The run's copy of its ConfigMap, read only while the build lacks its own. */
  files?: ConfigMap;
}

export function isBuilding({ stage, status }: RunView): boolean {
  return stage === 'preparing' && isPrepared(status) && !status.build?.image;
}

export function buildNamed(name: string | undefined, { run, cache }: RunView): Job | undefined {
  const job = name === undefined ? undefined : cache.get(jobs, { namespace: run.metadata.namespace, name });
  return job && isBuild(job) ? job : undefined;
}

export async function observeBuild(
  images: Images,
  build: BuildSpec,
  view: RunView,
  client: KubeClient,
): Promise<BuildFacts> {
  if (!isBuilding(view)) return {};
  const { namespace } = view.run.metadata;
  const { configMap, digest } = view.status.source ?? {};
  const facts: BuildFacts = {};
  if (!buildNamed(view.status.build?.jobName, view)) {
    const name = builderPod(images, build, view).spec.serviceAccountName ?? 'default';
    facts.account = await client.find(serviceAccounts, { namespace, name });
  }
  if (configMap && digest && !view.cache.get(configMaps, { namespace, name: sharedCopyName(digest) })) {
    facts.files = await client.find(configMaps, { namespace, name: configMap });
  }
  return facts;
}
