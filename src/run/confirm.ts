import { hasEnded, projectRuns, type ProjectRun } from '../api/kinds.js';
import { ROLE_LABEL, RUN_UID_LABEL } from '../api/labels.js';
import type { RunStatus } from '../api/run-status.js';
import { update } from '../kube/actions.js';
import { Stale, type Cluster } from '../kube/cluster.js';
import { isNewer, isOwnedBy } from '../kube/objects.js';
import { jobs, pods } from '../kube/resources.js';
import { childLabels } from './children.js';
import { jobNameOf } from './own.js';
import { effectiveSpec } from './spec.js';

// A cache may be behind. These are the live reads that come before the steps which cannot be undone.

/** So young a run cannot have had a Job made, recorded and deleted by an operator that we know nothing of. */
const FRESH_MS = 10_000;

/**
 * Makes sure that the run is still as cached before its Job is made. A version written after we took the lead
 * already holds all that earlier leaders recorded, so a new run needs no request.
 */
export async function confirmRun(run: ProjectRun, cluster: Cluster, versionAtTakeover: string): Promise<void> {
  const { resourceVersion, creationTimestamp } = run.metadata;
  if (isNewer(resourceVersion, versionAtTakeover) && Date.now() - Date.parse(creationTimestamp) < FRESH_MS) return;
  const live = await cluster.refresh(projectRuns, run.metadata);
  if (live?.metadata.resourceVersion !== resourceVersion) throw new Stale();
}

/** Whether a change of phase rests on what is missing or on what pods say, either of which the cache may have wrong. */
export function needsConfirming(stored: RunStatus, { phase }: RunStatus): boolean {
  return phase !== stored.phase && (phase === 'Stopping' || (hasEnded(phase) && phase !== 'Succeeded'));
}

/** Brings the cache up to date on the run's Job and pods. */
export async function confirmChildren(run: ProjectRun, cluster: Cluster): Promise<void> {
  const { namespace, uid } = run.metadata;
  const job = await cluster.refresh(jobs, { namespace, name: jobNameOf(run) });
  // To a watch that selects by label, a Job that has lost its labels looks deleted.
  if (job && isOwnedBy(job, uid) && job.metadata.labels?.[ROLE_LABEL] === undefined) {
    await cluster.perform(update(jobs, job, { metadata: { labels: childLabels(run, 'main') } }));
  }
  const ofRun = `${RUN_UID_LABEL}=${uid}`;
  // The reply to the creation of its prepare Job may have been lost.
  if (!job && effectiveSpec(run).source) await cluster.refreshAll(jobs, namespace, ofRun);
  if (job ?? run.status?.phase) await cluster.refreshAll(pods, namespace, ofRun);
}
