import { aJob, aPod, aRun, at } from './builders.js';

export const isLive = (pod: any) => ['Pending', 'Running'].includes(pod.status.phase);
const isDeleting = (object: any) => object.metadata.deletionTimestamp !== undefined;

/** One run, its Job and its pods, with what users, the Job controller and the kubelet may do to them in any order. */
export class ModelCluster {
  seconds = 0;
  run: any;
  job: any;
  pods: any[] = [];
  jobsMade = 0;
  /** The Job's last state, kept after it is gone. */
  lastJob: any;
  private podsMade = 0;

  constructor(spec: object) {
    this.run = aRun({ image: 'img', ...spec });
  }

  holds(type: string) {
    return Boolean(this.lastJob?.status.conditions.some((each: any) => each.type === type));
  }

  edit(changes: object) {
    Object.assign(this.run.spec, changes);
    this.run.metadata.generation++;
    this.run.metadata.resourceVersion++;
  }

  createJob({ metadata, spec }: any) {
    if (this.job) return;
    this.job = this.lastJob = aJob({ ...metadata, spec, uid: `job-${++this.jobsMade}` });
  }

  delete(object: any) {
    if (object) object.metadata.deletionTimestamp ??= at(this.seconds);
  }

  /** One pass of the Job controller, and of the garbage collector. */
  syncJob() {
    const { job } = this;
    if (!job || isDeleting(job)) {
      for (const pod of this.pods) this.delete(pod);
      if (!job?.metadata.finalizers?.length) this.job = undefined;
      return;
    }
    const live = this.pods.filter(isLive);
    const inPhase = (phase: string) => this.pods.filter((pod) => pod.status.phase === phase && !isDeleting(pod)).length;
    job.status.failed = Math.max(job.status.failed ?? 0, inPhase('Failed'));
    if (this.holds('SuccessCriteriaMet')) this.conclude('Complete');
    else if (this.holds('FailureTarget')) this.conclude('Failed');
    else if (inPhase('Succeeded') > 0) this.conclude('SuccessCriteriaMet');
    else if (job.status.failed > job.spec.backoffLimit) this.conclude('FailureTarget');
    else if (job.spec.suspend) live.forEach((pod) => this.delete(pod));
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
    this.pods = this.pods.filter((pod) => !isDeleting(pod));
  }

  private createPod() {
    const name = `pod-${++this.podsMade}`;
    const ownerReferences = [{ uid: this.job.metadata.uid }];
    this.pods.push(aPod({ name, uid: name, creationTimestamp: at(this.seconds), ownerReferences }));
  }

  private conclude(type: string) {
    if (this.holds(type)) return;
    const { status } = this.job;
    const reason = /Fail/.test(type) ? 'BackoffLimitExceeded' : 'CompletionsReached';
    status.conditions.push({ type, status: 'True', reason, lastTransitionTime: at(this.seconds) });
    if (type === 'Complete') Object.assign(status, { succeeded: 1, completionTime: at(this.seconds) });
  }
}
