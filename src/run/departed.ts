import QuickLRU from 'quick-lru';
import type { Job, Pod } from '../kube/objects.js';

const JOBS_KEPT = 1000;
const PODS_KEPT_EACH = 4;

interface Remains {
  job?: Job;
  pods: Pod[];
}

/**
 * The last state of deleted Jobs and pods, by the Job's UID, until their run has ended. A Job may be deleted with its
 * verdict unread, and an evicted pod is gone before its Job fails.
 */
export class Departed {
  private readonly byJob = new QuickLRU<string, Remains>({ maxSize: JOBS_KEPT });

  of(jobUid: string | undefined): Remains {
    return (jobUid === undefined ? undefined : this.byJob.get(jobUid)) ?? { pods: [] };
  }

  keepJob(job: Job): void {
    this.byJob.set(job.metadata.uid, { ...this.of(job.metadata.uid), job });
  }

  keepPod(jobUid: string, pod: Pod): void {
    const { job, pods } = this.of(jobUid);
    this.byJob.set(jobUid, { job, pods: [...pods, pod].slice(-PODS_KEPT_EACH) });
  }

  forget(jobUid: string | undefined): void {
    if (jobUid !== undefined) this.byJob.delete(jobUid);
  }
}
