import { aJob, aPod, aRun, at } from './builders.js';

export const isLive = (pod: any) => ['Pending', 'Running'].includes(pod.status.phase);
const isDeleting = (object: any) => object.metadata.deletionTimestamp !== undefined;
const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';

/** One run, its Job and its pods, with what users, the Job controller and the kubelet may do to them in any order. */
export class ModelCluster {
  seconds = 0;
  run: any;
  job: any;
  pods: any[] = [];
  jobsMade = 0;
  /** The Job's last state, kept after it is gone. */
  lastJob: any;
  /** Every change, as a watch reports it. A resource version is a place in this list. */
  readonly history: { kind: string; type: string; object: any }[] = [];
  private readonly committed = new Map<any, { kind: string; json: string }>();
  private podsMade = 0;

  constructor(spec: object) {
    this.run = aRun({ image: 'img', ...spec });
  }

  objects(kind: string): any[] {
    return { ProjectRun: [this.run], Job: this.job ? [this.job] : [], Pod: this.pods }[kind] ?? [];
  }

  /** Gives a new version to each object that has changed. */
  commit() {
    const note = (kind: string, type: string, object: any) => {
      object.metadata.resourceVersion = String(this.history.length + 1);
      const json = JSON.stringify(object);
      this.history.push({ kind, type, object: JSON.parse(json) });
      if (type === 'DELETED') this.committed.delete(object);
      else this.committed.set(object, { kind, json });
    };
    for (const [object, { kind }] of this.committed)
      if (!this.objects(kind).includes(object)) note(kind, 'DELETED', object);
    for (const kind of ['ProjectRun', 'Job', 'Pod']) {
      for (const object of this.objects(kind))
        if (this.committed.get(object)?.json !== JSON.stringify(object)) note(kind, 'MODIFIED', object);
    }
  }

  holds(type: string) {
    return Boolean(this.lastJob?.status.conditions.some((each: any) => each.type === type));
  }

  edit(changes: object) {
    Object.assign(this.run.spec, changes);
    this.run.metadata.generation++;
  }

  createJob({ metadata, spec }: any) {
    return (this.job = this.lastJob = aJob({ ...metadata, spec, uid: `job-${++this.jobsMade}` }));
  }

  removeFinalizer({ metadata }: any, finalizer: string) {
    const left = metadata.finalizers?.filter((each: string) => each !== finalizer);
    metadata.finalizers = left?.length ? left : undefined;
  }

  delete(object: any) {
    if (object) object.metadata.deletionTimestamp ??= at(this.seconds);
  }

  /** One pass of the Job controller, and of the garbage collector. */
  syncJob() {
    const { job } = this;
    if (!job || isDeleting(job)) {
      for (const pod of this.pods) this.stopPod(pod);
      if (!job?.metadata.finalizers?.length) this.job = undefined;
      return;
    }
    const live = this.pods.filter(isLive);
    const inPhase = (phase: string) => this.pods.filter((pod) => pod.status.phase === phase && !isDeleting(pod)).length;
    job.status.failed = Math.max(job.status.failed ?? 0, inPhase('Failed'));
    job.status.succeeded = inPhase('Succeeded');
    for (const pod of this.pods) if (!isLive(pod)) this.removeFinalizer(pod, JOB_TRACKING);
    if (this.holds('SuccessCriteriaMet')) this.conclude('Complete');
    else if (this.holds('FailureTarget')) this.conclude('Failed');
    else if (inPhase('Succeeded') > 0) this.conclude('SuccessCriteriaMet');
    else if (job.status.failed > job.spec.backoffLimit) this.conclude('FailureTarget');
    else if (job.spec.suspend) live.forEach((pod) => this.stopPod(pod));
    else if (live.length === 0) this.createPod();
  }

  startPod() {
    const pod = this.pods.find(({ status }) => status.phase === 'Pending');
    if (pod) pod.status = aPod({ from: this.seconds }).status;
  }

  exitPod(exitCode: number) {
    const pod = this.pods.find(({ status }) => status.phase === 'Running');
    if (!pod) return;
    const from = (Date.parse(pod.status.containerStatuses[0].state.running.startedAt) - Date.parse(at(0))) / 1000;
    pod.status = aPod({ from, to: this.seconds, exitCode }).status;
  }

  removeDeletedPods() {
    for (const pod of this.pods) if (isDeleting(pod) && isLive(pod)) pod.status = { phase: 'Failed' };
    this.pods = this.pods.filter((pod) => !isDeleting(pod) || pod.metadata.finalizers);
  }

  private stopPod(pod: any) {
    this.removeFinalizer(pod, JOB_TRACKING);
    this.delete(pod);
  }

  private createPod() {
    const name = `pod-${++this.podsMade}`;
    const ownerReferences = [{ kind: 'Job', uid: this.job.metadata.uid }];
    const { labels, finalizers } = this.job.spec.template.metadata;
    const metadata = { labels, finalizers: [...finalizers, JOB_TRACKING], ownerReferences };
    this.pods.push(aPod({ name, uid: name, creationTimestamp: at(this.seconds), ...metadata }));
  }

  private conclude(type: string) {
    if (this.holds(type)) return;
    const { status } = this.job;
    const reason = /Fail/.test(type) ? 'BackoffLimitExceeded' : 'CompletionsReached';
    status.conditions.push({ type, status: 'True', reason, lastTransitionTime: at(this.seconds) });
    if (type === 'Complete') status.completionTime = at(this.seconds);
  }
}
