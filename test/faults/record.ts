import { EventEmitter } from 'node:events';
import type { Namespace } from '../harness/namespace.js';
import { type Falsy, WAIT_TIMEOUT } from '../harness/until.js';
import { everyChange } from './changes.js';

export const roleOf = (object: any): string | undefined => object.metadata.labels?.['projectrun.dev/role'];
export const versionOf = (object: any) => Number(object.metadata.resourceVersion);

/** Every version of one object. */
export class Life {
  readonly versions: any[] = [];
  /** The resourceVersion of its deletion. All kinds share one etcd, so these order everything. */
  goneAt = Infinity;

  get last() {
    return this.versions.at(-1);
  }

  get gone() {
    return this.goneAt < Infinity;
  }

  /** What it was when etcd stood at this resourceVersion, if it existed then. */
  at(version: number) {
    return version < this.goneAt ? this.versions.findLast((object) => versionOf(object) <= version) : undefined;
  }
}

/** One run, by UID, with all the Jobs and pods that it ever had. */
export class Trace {
  readonly run = new Life();
  readonly children: Life[] = [];

  get status() {
    return this.run.last?.status ?? {};
  }

  all(kind: 'Job' | 'Pod', role?: string) {
    return this.children.filter(({ last }) => last.kind === kind && (!role || roleOf(last) === role));
  }

  running(role = 'main') {
    return this.all('Pod', role).filter((pod) => !pod.gone && pod.last.status.phase === 'Running');
  }

  toString() {
    const line = (object: any, state: unknown) =>
      `  ${versionOf(object)} ${object.kind} ${object.metadata.name} ${state}`;
    const lines = [this.run, ...this.children].flatMap((life) =>
      life.versions.map((object) => {
        const { phase, reason, message, conditions = [] } = object.status ?? {};
        const { deletionTimestamp, finalizers } = object.metadata;
        const state = phase ? [phase, reason, message] : conditions.map(({ type, status }: any) => `${type}=${status}`);
        const fate = versionOf(object) === life.goneAt ? 'gone' : deletionTimestamp && 'deleting';
        return line(object, [...state, finalizers, fate].filter(Boolean).join(' '));
      }),
    );
    return lines.sort((a, b) => parseInt(a) - parseInt(b)).join('\n');
  }
}

/** What the API server says happened in a namespace. It is read directly, never through a proxy or the operator. */
export class Record extends EventEmitter {
  /** By the run's UID. Builds, which runs share, are under ''. */
  readonly traces = new Map<string, Trace>();
  private readonly lives = new Map<string, Life>();
  /** Set if some change may be missing. */
  gap?: unknown;

  static async start(namespace: Namespace) {
    const record = new Record().setMaxListeners(0);
    for (const kind of ['ProjectRun', 'Job', 'Pod']) {
      const { ended } = await everyChange(namespace, namespace.path(kind), namespace.signal, (object, gone) =>
        record.add(object, gone),
      );
      ended.catch((error: unknown) => console.error('The record has a gap:', (record.gap = error)));
    }
    return record;
  }

  trace(uid: string) {
    if (!this.traces.has(uid)) this.traces.set(uid, new Trace());
    return this.traces.get(uid)!;
  }

  /** Waits until the check of a run's trace gives something truthy. */
  until<T>(uid: string, check: (trace: Trace) => T | Falsy, timeout = WAIT_TIMEOUT) {
    const trace = this.trace(uid);
    return new Promise<T>((resolve, reject) => {
      const timer = setTimeout(() => {
        this.off(uid, look);
        reject(new Error(`Timed out waiting for ${String(check)}\n${String(trace)}`, { cause: this.gap }));
      }, timeout).unref();
      const look = () => {
        const result = check(trace);
        if (!result) return;
        clearTimeout(timer);
        this.off(uid, look);
        resolve(result);
      };
      this.on(uid, look);
      look();
    });
  }

  private add(object: any, gone: boolean) {
    const { uid, labels } = object.metadata;
    const isRun = object.kind === 'ProjectRun';
    const runUid: string = isRun ? uid : (labels?.['projectrun.dev/run-uid'] ?? '');
    const trace = this.trace(runUid);
    const isNew = !this.lives.has(uid);
    const life = this.lives.get(uid) ?? (isRun ? trace.run : new Life());
    this.lives.set(uid, life);
    life.versions.push(object);
    if (gone) life.goneAt = versionOf(object);
    if (isNew && !isRun) trace.children.push(life);
    if (isNew) this.emit(`new ${object.kind}`, life);
    this.emit(runUid);
    if (!isRun) this.emit(uid);
  }
}
