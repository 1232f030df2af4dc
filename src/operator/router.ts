import { asksToCancel, hasEnded, projectRuns, runTemplates, runViewers, type ProjectRun } from '../api/kinds.js';
import { RUN_UID_LABEL } from '../api/labels.js';
import type { Lane } from '../controller/backlog.js';
import type { Caches, Change } from '../kube/caches.js';
import { isDeleting, type Job, type KubeObject, type Pod } from '../kube/objects.js';
import { jobs, pods } from '../kube/resources.js';
import { seemsAbandoned } from '../run/abandoned.js';
import type { Controller } from '../run/context.js';
import type { Departed } from '../run/departed.js';
import { isHeldPod } from '../run/diagnosis/interruption.js';
import type { Feature } from '../run/feature.js';
import { effectiveSpec } from '../run/spec.js';
import { expiryOf } from '../run/stage.js';
import { keyOf } from './keys.js';

/** Owner references can be made to form a cycle. Ours are at most four deep: pod, ReplicaSet, Deployment, viewer, run. */
const DEEPEST_OWNER = 4;

interface RouterOptions {
  caches: Caches;
  departed: Departed;
  cancelled: Set<string>;
  features: Feature[];
  viewers: Controller;
  enqueue: (key: string, lane: Lane) => void;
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
      enqueue(keyOf(runViewers.kind, metadata), 'resumed');
    if (resource.kind === projectRuns.kind) this.onRun(object as ProjectRun, before as ProjectRun | undefined, gone);
    else if (resource.kind === runTemplates.kind) this.onTemplate(object);
    else this.onChild(change);
  }

  private onChild({ resource, object, gone }: Change): void {
    const { caches, enqueue } = this.options;
    if (resource.kind === runViewers.kind) enqueue(keyOf(resource.kind, object.metadata), 'resumed');
    if (resource === jobs && !gone && seemsAbandoned(object, caches))
      enqueue(keyOf(jobs.kind, object.metadata), 'resumed');

    if (resource === pods) this.wakeAbandonedPods([object as Pod], gone);

    const run = this.runsByUid.get(object.metadata.labels?.[RUN_UID_LABEL] ?? '');
    if (run) this.wake(run, 'resumed');
    if (run && gone && !hasEnded(run.status?.phase)) this.remember(resource.kind, object);
    this.wakeOwners(object, DEEPEST_OWNER);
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

  private wakeOwners({ metadata }: KubeObject, depth: number): void {
    for (const reference of metadata.ownerReferences ?? []) {
      const owner = this.options.caches.resolve(metadata.namespace, reference);
      if (!owner) continue;
      if (reference.kind === projectRuns.kind) this.wake(owner as ProjectRun, 'resumed');
      if (reference.kind === runViewers.kind) this.options.enqueue(keyOf(reference.kind, owner.metadata), 'resumed');
      if (depth > 1) this.wakeOwners(owner, depth - 1);
    }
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
  private wake(run: ProjectRun, lane: Lane): void {
    const isStopping =
      (this.options.cancelled.has(run.metadata.uid) || isDeleting(run)) && !hasEnded(run.status?.phase);
    this.options.enqueue(keyOf(projectRuns.kind, run.metadata), isStopping ? 'urgent' : lane);
  }

  private remember(kind: string, object: KubeObject): void {
    const { departed } = this.options;
    const job = object.metadata.ownerReferences?.find((owner) => owner.kind === jobs.kind);
    if (kind === jobs.kind) departed.keepJob(object as Job);
    if (kind === pods.kind && job) departed.keepPod(job.uid, object as Pod);
  }
}
