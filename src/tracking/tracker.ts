import type { Outcome } from '../controller/outcome.js';
import { namespaceOfKey, type KeyedQueue } from '../controller/queue.js';
import { messageOf } from '../kube/errors.js';
import type { Metadata } from '../kube/objects.js';
import type { Context } from '../run/context.js';
import type { Finding } from '../run/diagnosis/finding.js';
import { oneLine } from '../run/diagnosis/text.js';
import type { MlflowClient } from './client.js';
import { findOrCreateRun, type Link } from './link.js';
import { lacksOnlyValues, TrackingProblem } from './problem.js';
import { identityOf, newRunOf, stateOf, versionOf } from './record.js';
import { updateRun } from './update.js';
import type { Subject } from './subject.js';

/** With neither field, MLflow has the state that was sent. */
export interface Result {
  /** The MLflow run, found or created. Nothing more is done to it until status names it. */
  link?: Link;
  problem?: Finding;
}

interface Task {
  subject: Subject;
  version: string;
  result?: Result;
}

/** `mlflow server` has four workers by default. */
const CONCURRENCY = 4;

/** Talks to MLflow on a queue of its own, so that no reconcile waits for it, and wakes a run when it has news. */
export class Tracker {
  private readonly tasks = new Map<string, Task>();
  private readonly queue: KeyedQueue;

  constructor(
    private readonly client: MlflowClient,
    private readonly context: Context,
  ) {
    this.queue = context.queue('tracking', {
      concurrency: CONCURRENCY,
      work: (key) => this.work(key),
      groupOf: namespaceOfKey,
      isWaiting: () => client.isWaiting(),
    });
  }

  /** Has the subject sent, unless that is under way, and returns what has come of it so far. */
  send({ run, spec, status }: Subject): Result | undefined {
    const key = keyOf(run.metadata);
    const subject = { run, spec, status };
    const version = versionOf(subject);
    const known = this.tasks.get(key);
    if (known?.version === version) return known.result;
    this.tasks.set(key, { subject, version });
    this.queue.add(key);
    return undefined;
  }

  forget(run: Metadata): void {
    this.tasks.delete(keyOf(run));
  }

  /** The run is gone, so only the log can say that MLflow was left behind. */
  abandon(run: Metadata): void {
    const task = this.tasks.get(keyOf(run));
    if (task?.result?.problem && !lacksOnlyValues(task.result.problem)) {
      const fields = { namespace: run.namespace, name: run.name, mlflowRun: task.subject.status.tracking?.runId };
      this.context.log.warn('the run was deleted before MLflow heard of its ending', fields);
    }
    this.forget(run);
  }

  private async work(key: string): Promise<Outcome> {
    const task = this.tasks.get(key);
    if (!task) return {};
    const result = await this.perform(task.subject).catch((error: unknown): Result => {
      if (error instanceof TrackingProblem) return { problem: { reason: error.reason, message: error.message } };
      // Whatever went wrong, there must be a result: a deletion waits for one.
      return {
        problem: { reason: 'Unreachable', message: `cannot use MLflow's answer: ${oneLine(messageOf(error))}` },
      };
    });
    // A newer task has queued the key again, and need not sit out this one's back-off.
    if (this.tasks.get(key) !== task) return {};
    const { namespace, name } = task.subject.run.metadata;
    const isNews = !task.result || task.result.problem?.message !== result.problem?.message;
    task.result = result;
    if (isNews && result.problem) this.context.log.warn(result.problem.message, { namespace, name });
    if (isNews) this.context.wake({ namespace, name });
    return { retry: result.problem !== undefined };
  }

  private async perform(subject: Subject): Promise<Result> {
    const { runId, experimentId } = subject.status.tracking ?? {};
    if (!runId || !experimentId) return { link: await findOrCreateRun(this.client, newRunOf(subject)) };
    await updateRun(this.client, { runId, experimentId }, identityOf(subject), stateOf(subject));
    return {};
  }
}

function keyOf({ namespace, uid }: Metadata): string {
  return `${namespace}/${uid}`;
}
