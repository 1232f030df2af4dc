import { projectRuns } from '../api/kinds.js';
import { JOB_FINALIZER, POD_FINALIZER } from '../api/labels.js';
import type { KubeClient } from '../kube/client.js';
import { findTrue } from '../kube/conditions.js';
import { hasStatus } from '../kube/errors.js';
import type { Job, KubeObject } from '../kube/objects.js';
import { jobs, pods, type Resource } from '../kube/resources.js';
import type { JobManifest } from '../run/draft.js';
import { FINALIZER as TRACKING_FINALIZER } from '../tracking/standing.js';

const HELD: [Resource, string][] = [
  [projectRuns, TRACKING_FINALIZER],
  [jobs, JOB_FINALIZER],
  [pods, POD_FINALIZER],
];

/** Takes our finalizers off everything in a namespace, or in all of them, and prints what had one. */
export async function releaseAll(client: KubeClient, namespace: string | undefined): Promise<void> {
  let count = 0;
  for (const [resource, finalizer] of HELD) {
    const isHeld = ({ metadata }: KubeObject): boolean => metadata.finalizers?.includes(finalizer) ?? false;
    for (const object of await findAll(resource, isHeld, client, namespace)) {
      await release(client, resource, object, finalizer);
      console.log(`${resource.kind} ${object.metadata.namespace}/${object.metadata.name}: released`);
      count++;
    }
  }
  if (count === 0) console.log(`nothing is held in ${namespace ?? 'any namespace'}`);
  for (const { metadata } of await findAll(jobs, mayStartHeldPods, client, namespace))
    console.log(
      `Job ${metadata.namespace}/${metadata.name}: its new pods will be held; release again once it has ended`,
    );
}

/** The finalizer is in the Job's template, which cannot be changed. */
function mayStartHeldPods(job: KubeObject): boolean {
  const { spec, status } = job as Job & Pick<JobManifest, 'spec'>;
  const hasEnded = findTrue(status?.conditions, 'Complete') ?? findTrue(status?.conditions, 'Failed');
  return !hasEnded && (spec.template.metadata.finalizers?.includes(POD_FINALIZER) ?? false);
}

/** Not by label, since an object may have lost its labels. */
async function findAll(
  resource: Resource,
  wanted: (object: KubeObject) => boolean,
  client: KubeClient,
  namespace: string | undefined,
): Promise<KubeObject[]> {
  const found: KubeObject[] = [];
  try {
    for await (const { items } of client.pages(resource, namespace)) {
      found.push(...items.filter(wanted));
    }
  } catch (error) {
    // The CRDs may have gone with the operator.
    if (!hasStatus(error, 404)) throw error;
  }
  return found;
}

async function release(client: KubeClient, resource: Resource, listed: KubeObject, finalizer: string): Promise<void> {
  for (let object: KubeObject | undefined = listed; object; object = await client.find(resource, listed.metadata)) {
    const { resourceVersion, finalizers = [] } = object.metadata;
    const metadata = { resourceVersion, finalizers: finalizers.filter((each) => each !== finalizer) };
    try {
      await client.patch(resource, object.metadata, { metadata });
      return;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
    }
  }
}
