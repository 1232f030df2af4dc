import { hasEnded, projectRuns, type ProjectRun } from '../api/kinds.js';
import { ROLE_LABEL, RUN_UID_LABEL } from '../api/labels.js';
import type { RunStatus } from '../api/run-status.js';
import { update } from '../kube/actions.js';
import { Stale, type Cluster } from '../kube/cluster.js';
import { findTrue } from '../kube/conditions.js';
import { isDeleting, isLive, isNewer, isOwnedBy, type Pod } from '../kube/objects.js';
import { jobs, pods } from '../kube/resources.js';
import { childLabels } from './children.js';
import { isHeldPod, probeKill } from './diagnosis/interruption.js';
import { awaitsCount, finishedByItself, successesOf } from './diagnosis/success.js';
import { mainNameOf } from './draft.js';
import { jobNameOf } from './own.js';
import type { Situation } from './situation.js';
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

/** Whether a deleted pod is about to be let go, which must wait until it is known what the Job made of it. */
export function needsJob({ stage, pods: seen }: Situation): boolean {
  const isLeaving = (pod: Pod): boolean => isHeldPod(pod) && isDeleting(pod) && !isLive(pod) && !awaitsCount(pod);
  return stage === 'active' && seen.some(isLeaving);
}

/** Whether the Job claims a success that its pods do not show. Jobs and pods are watched apart, so either can lag. */
export function needsPods({ status, job, departed, pods: seen }: Situation): boolean {
  const known = job ?? departed.job;
  if (!known || status.phase === 'Stopping' || hasEnded(status.phase)) return false;
  const { conditions } = known.status ?? {};
  const hasSucceeded = findTrue(conditions, 'SuccessCriteriaMet') ?? findTrue(conditions, 'Complete');
  return hasSucceeded !== undefined && seen.filter(finishedByItself).length < successesOf(known);
}

export async function confirmPods({ metadata }: ProjectRun, cluster: Cluster): Promise<void> {
  await cluster.refreshAll(pods, metadata.namespace, `${RUN_UID_LABEL}=${metadata.uid}`);
}

/** The pods that exited with 0 after a probe had failed. Only an Event that is not watched says if that is why. */
export function probedPods({ stage, pods: seen, cache }: Situation): Pod[] {
  if (stage !== 'active') return [];
  return seen.filter((pod) => cache.warningOf(pod.metadata.uid)?.reason === 'Unhealthy' && finishedByItself(pod));
}

export async function confirmProbes(pod: Pod, cluster: Cluster): Promise<void> {
  await cluster.refreshWarning(pod, (events) => probeKill(events, mainNameOf(pod)));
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
  // The reply to the creation of its prepare Job may have been lost.
  if (!job && effectiveSpec(run).source) await cluster.refreshAll(jobs, namespace, `${RUN_UID_LABEL}=${uid}`);
  if (job ?? run.status?.phase) await confirmPods(run, cluster);
}
