import QuickLRU from 'quick-lru';
import { asksToCancel, hasEnded, projectRuns, type ProjectRun } from '../../api/kinds.js';
import { RUN_UID_LABEL } from '../../api/labels.js';
import type { Change } from '../../kube/cache.js';
import type { Job, KubeObject, Pod } from '../../kube/objects.js';
import { jobs, pods } from '../../kube/resources.js';
import type { DeletedObjects } from './attempt.js';

const JOBS_KEPT = 1000;
const PODS_KEPT_EACH = 4;

/** What the watches have shown of runs, and the cache does not hold. A restart loses it, so safety never depends on it. */
export class RunMemory {
  /** An orphaned pod names its run only by UID. */
  private readonly runs = new Map<string, ProjectRun>();
  /** A GitOps sync can revert a cancel before the run is reconciled. */
  private readonly cancelled = new Set<string>();
  /** By the Job's UID. A Job may be deleted with its result unread, and an evicted pod is gone before its Job fails. */
  private readonly deleted = new QuickLRU<string, DeletedObjects>({ maxSize: JOBS_KEPT });

  onChange({ resource, object, gone }: Change): void {
    if (resource === projectRuns) this.onRunChange(object as ProjectRun, gone);
    const run = gone ? this.runOf(object) : undefined;
    if (!run || hasEnded(run.status?.phase)) return;
    const { uid, ownerReferences } = object.metadata;
    if (resource === jobs) this.deleted.set(uid, { ...this.deletedOf(uid), job: object as Job });
    const jobUid = resource === pods && ownerReferences?.find(({ kind }) => kind === jobs.kind)?.uid;
    if (!jobUid) return;
    const known = this.deletedOf(jobUid);
    this.deleted.set(jobUid, { ...known, pods: [...known.pods, object as Pod].slice(-PODS_KEPT_EACH) });
  }

  /** The run that a child's label names. */
  runOf({ metadata }: KubeObject): ProjectRun | undefined {
    return this.runs.get(metadata.labels?.[RUN_UID_LABEL] ?? '');
  }

  /** Whether any version of an unfinished run has asked to be cancelled. */
  isCancelled({ metadata }: ProjectRun): boolean {
    return this.cancelled.has(metadata.uid);
  }

  deletedOf(jobUid: string | undefined): DeletedObjects {
    return (jobUid === undefined ? undefined : this.deleted.get(jobUid)) ?? { pods: [] };
  }

  forgetDeleted(jobUid: string | undefined): void {
    if (jobUid !== undefined) this.deleted.delete(jobUid);
  }

  private onRunChange(run: ProjectRun, gone: boolean): void {
    const { uid } = run.metadata;
    if (gone || hasEnded(run.status?.phase)) this.cancelled.delete(uid);
    else if (asksToCancel(run)) this.cancelled.add(uid);
    if (gone) {
      this.runs.delete(uid);
      this.forgetDeleted(run.status?.jobUid);
    } else this.runs.set(uid, run);
  }
}
