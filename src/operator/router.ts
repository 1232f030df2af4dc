import { asksToCancel, hasEnded, projectRuns, runTemplates, runViewers, type ProjectRun } from '../api/kinds.js';
import { RUN_UID_LABEL } from '../api/labels.js';
import type { Lane } from '../controller/backlog.js';
import type { Caches, Change } from '../kube/caches.js';
import { claimKey, isDeleting, type Job, type KubeObject, type OwnerReference, type Pod } from '../kube/objects.js';
import { jobs, pods } from '../kube/resources.js';
import { sameJson } from '../kube/same.js';
import { seemsAbandoned } from '../run/abandoned.js';
import type { Controller } from '../run/context.js';
import type { Departed } from '../run/departed.js';
import { isHeldPod } from '../run/diagnosis/interruption.js';
import type { Feature } from '../run/feature.js';
import { effectiveSpec } from '../run/spec.js';
import { expiryOf } from '../run/stage.js';
import { keyOf } from './keys.js';

/** Owner references can be made to form a cycle. Ours are at most three deep: pod, ReplicaSet, Deployment, viewer. */
const DEEPEST_OWNER = 3;

/**
 * A reconcile reads all the pods of its run. Past a few, their changes are gathered for a time that grows with their
 * number, so that each change costs about the same. The Job controller gathers them too, for a second.
 */
const GATHER = { fromPods: 16, msPerPod: 2, longestMs: 1_000, longestWhileStoppingMs: 100 };

interface RouterOptions {
  caches: Caches;
  departed: Departed;
  cancelled: Set<string>;
  features: Feature[];
  viewers: Controller;
  enqueue: (key: string, lane: Lane, withinMs?: number) => void;
  onRunChanged: (before: ProjectRun, after: ProjectRun) => void;
}

/** Turns changes of objects into keys to reconcile. */
export class Router {
  /** An orphaned pod names its run only by UID. */
  private readonly runsByUid = new Map<string, ProjectRun>();

  constructor(private readonly options: RouterOptions) {}

  onChange(change: Change): void {
    const { caches, viewers, enqueue } = this.options;
    const { resource, object, before, gone } = change;
    for (const { metadata } of viewers.alsoWakes?.(change, caches) ?? [])
      enqueue(keyOf(runViewers.kind, metadata), 'resumed', gatherFor(this.podsOnClaimsOf(change)));
    if (resource.kind === projectRuns.kind) this.onRun(object as ProjectRun, before as ProjectRun | undefined, gone);
    else if (resource.kind === runTemplates.kind) this.onTemplate(object);
    else this.onChild(change);
  }

  private onChild({ resource, object, before, gone }: Change): void {
    const { caches, enqueue } = this.options;
    if (resource.kind === runViewers.kind) enqueue(keyOf(resource.kind, object.metadata), 'resumed');
    if (resource === jobs && !gone && seemsAbandoned(object, caches))
      enqueue(keyOf(jobs.kind, object.metadata), 'resumed');

    if (resource === pods) this.wakeAbandonedPods([object as Pod], gone);

    const run = this.runsByUid.get(object.metadata.labels?.[RUN_UID_LABEL] ?? '');
    const siblings = run && resource === pods ? caches.countOwnedBy(pods, run.metadata.namespace, run.metadata.uid) : 0;
    if (run) this.wake(run, 'resumed', gatherFor(siblings));
    if (run && gone && !hasEnded(run.status?.phase)) this.remember(resource.kind, object);
    this.wakeOwners(object, ownersConcerned(object, gone ? undefined : before), DEEPEST_OWNER, run);
  }

  /** Reconciles everything, as a new leader must. Runs that have ended go last, unless their Job has expired. */
  wakeAll(): void {
    const { caches, enqueue } = this.options;
    const hasExpired = (run: ProjectRun): boolean =>
      caches.ownedBy(jobs, run.metadata.uid).length > 0 && expiryOf(effectiveSpec(run), run.status ?? {}) <= Date.now();
    for (const run of this.runsByUid.values())
      this.wake(run, hasEnded(run.status?.phase) && !hasExpired(run) ? 'fresh' : 'resumed');
    for (const { metadata } of caches.all(runViewers)) enqueue(keyOf(runViewers.kind, metadata), 'resumed');
    this.wakeAbandoned(caches.all(jobs));
    this.wakeAbandonedPods(caches.all(pods));
  }

  private onRun(run: ProjectRun, before: ProjectRun | undefined, gone: boolean): void {
    const { caches, features, departed, cancelled, onRunChanged } = this.options;
    // A sync can revert a cancel before the run has had its turn.
    if (gone || hasEnded(run.status?.phase)) cancelled.delete(run.metadata.uid);
    else if (asksToCancel(run)) cancelled.add(run.metadata.uid);
    if (gone) {
      this.runsByUid.delete(run.metadata.uid);
      departed.forget(run.status?.jobUid);
      for (const feature of features) feature.forget?.(run);
      this.wakeAbandoned(caches.ownedBy(jobs, run.metadata.uid));
      this.wakeAbandonedPods(caches.ownedBy(pods, run.metadata.uid));
    } else this.runsByUid.set(run.metadata.uid, run);
    // A run that is gone is reconciled too, which clears its timers.
    this.wake(run, run.status?.phase ? 'resumed' : 'fresh');
    if (before && !gone) onRunChanged(before, run);
  }

  private onTemplate({ metadata }: KubeObject): void {
    for (const run of this.runsByUid.values()) {
      const waits = run.spec.templateRef?.name === metadata.name && !run.status?.resolvedSpec;
      if (waits && run.metadata.namespace === metadata.namespace) this.wake(run, 'fresh');
    }
  }

  /** `woken` is a run that has been told already. */
  private wakeOwners({ metadata }: KubeObject, references: OwnerReference[], depth: number, woken?: ProjectRun): void {
    for (const reference of references) {
      const owner = this.options.caches.resolve(metadata.namespace, reference);
      if (!owner || owner === woken) continue;
      // The runs of a viewer read only the viewer itself, so what happens below it stops here.
      if (reference.kind === runViewers.kind) this.options.enqueue(keyOf(reference.kind, owner.metadata), 'resumed');
      else if (reference.kind === projectRuns.kind) this.wake(owner as ProjectRun, 'resumed');
      else if (depth > 1) this.wakeOwners(owner, owner.metadata.ownerReferences ?? [], depth - 1, woken);
    }
  }

  /** A viewer's reconcile reads all the pods that use its claim. */
  private podsOnClaimsOf({ resource, object }: Change): number {
    const { namespace } = object.metadata;
    const volumes = resource === pods ? ((object as Pod).spec.volumes ?? []) : [];
    const keys = volumes.map((volume) => claimKey(namespace, volume.persistentVolumeClaim?.claimName ?? ''));
    return Math.max(0, ...keys.map((key) => this.options.caches.countOwnedBy(pods, namespace, key)));
  }

  private wakeAbandoned(candidates: Iterable<Job>): void {
    const { caches, enqueue } = this.options;
    for (const job of candidates) if (seemsAbandoned(job, caches)) enqueue(keyOf(jobs.kind, job.metadata), 'resumed');
  }

  /** To a watch that selects by label, a pod that has lost its labels is gone without having been deleted. */
  private wakeAbandonedPods(candidates: Iterable<Pod>, gone = false): void {
    for (const pod of candidates) {
      const isAbandoned = gone ? !isDeleting(pod) : !this.runsByUid.has(pod.metadata.labels?.[RUN_UID_LABEL] ?? '');
      if (isAbandoned && isHeldPod(pod)) this.options.enqueue(keyOf(pods.kind, pod.metadata), 'resumed');
    }
  }

  /** Stopping a run goes before all else. */
  private wake(run: ProjectRun, lane: Lane, withinMs = 0): void {
    const key = keyOf(projectRuns.kind, run.metadata);
    const isStopping =
      (this.options.cancelled.has(run.metadata.uid) || isDeleting(run)) && !hasEnded(run.status?.phase);
    if (isStopping) this.options.enqueue(key, 'urgent', Math.min(withinMs, GATHER.longestWhileStoppingMs));
    else this.options.enqueue(key, lane, withinMs);
  }

  private remember(kind: string, object: KubeObject): void {
    const { departed } = this.options;
    const job = object.metadata.ownerReferences?.find((owner) => owner.kind === jobs.kind);
    if (kind === jobs.kind) departed.keepJob(object as Job);
    if (kind === pods.kind && job) departed.keepPod(job.uid, object as Pod);
  }
}

function gatherFor(podCount: number): number {
  return podCount > GATHER.fromPods ? Math.min(podCount * GATHER.msPerPod, GATHER.longestMs) : 0;
}

/** When runs join or leave a shared child and it is otherwise the same, its other owners have nothing to learn. */
function ownersConcerned(object: KubeObject, before: KubeObject | undefined): OwnerReference[] {
  const [owners, former] = [object.metadata.ownerReferences ?? [], before?.metadata.ownerReferences ?? []];
  if (!before || Math.max(owners.length, former.length) < 2) return owners;
  const missingFrom = (list: OwnerReference[], candidates: OwnerReference[]): OwnerReference[] => {
    const uids = new Set(list.map(({ uid }) => uid));
    return candidates.filter(({ uid }) => !uids.has(uid));
  };
  const moved = [...missingFrom(former, owners), ...missingFrom(owners, former)];
  const state = ({ metadata: { labels, deletionTimestamp }, ...rest }: KubeObject): unknown => [
    labels,
    deletionTimestamp,
    { ...rest, apiVersion: undefined, kind: undefined },
  ];
  return moved.length > 0 && sameJson(state(object), state(before)) ? moved : owners;
}
