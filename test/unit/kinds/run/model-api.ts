import { PassThrough } from 'node:stream';
import { ApiError, ConnectionError } from '../../../../src/kube/errors.js';
import type { ModelCluster } from './model-cluster.js';

/** Where a reconcile goes wrong. A lost reply leaves the write done, and the cache ignorant of it. */
export const MISHAPS = [
  'none',
  'reads fail',
  'actions fail',
  'reply to actions lost',
  'status fails',
  'reply to status lost',
] as const;
export type Mishap = (typeof MISHAPS)[number];

const copy = (value: unknown) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));

/** Stands in for `KubeClient`, over a model cluster. Each watch delivers only when it is told to. */
export class ModelApi {
  mishap: Mishap = 'none';
  writes = 0;
  private readonly watches = new Map<string, { stream: PassThrough; version: number }>();

  constructor(private readonly cluster: ModelCluster) {}

  deliver(kind: string) {
    const watch = this.watches.get(kind)!;
    for (const { kind: changed, ...event } of this.cluster.history.slice(watch.version))
      if (changed === kind) watch.stream.write(`${JSON.stringify(event)}\n`);
    watch.version = this.cluster.history.length;
  }

  stream({ kind }: any, _: unknown, { query }: any) {
    const stream = new PassThrough();
    this.watches.set(kind, { stream, version: Number(query.resourceVersion) });
    return Promise.resolve(stream);
  }

  async *pages({ kind }: any) {
    const items = await this.read(() => this.cluster.objects(kind));
    yield { items, metadata: { resourceVersion: await this.currentVersion() } };
  }

  currentVersion = () => Promise.resolve(String(this.cluster.history.length));
  find = (resource: any, ref: any) => this.read(() => this.stored(resource, ref));
  logs = () => Promise.reject(new ApiError(404, 'no log'));

  create = (resource: any, manifest: any) =>
    this.write('actions', () => {
      if (this.stored(resource, manifest.metadata)) throw new ApiError(409, 'the Job already exists');
      return this.cluster.createJob(copy(manifest));
    });

  replace = (resource: any, { metadata, status }: any) =>
    this.write('status', () => Object.assign(this.existing(resource, metadata, metadata), { status: copy(status) }));

  delete = (resource: any, ref: any, propagation?: string) =>
    this.write('actions', () => {
      const object = this.existing(resource, ref, { uid: ref.uid });
      this.cluster.delete(Object.assign(object, { isForeground: propagation === 'Foreground' }));
    });

  /** The only JSON patch takes a finalizer off. A merge patch suspends a Job, or adds a finalizer. */
  patch = (resource: any, ref: any, patch: any) =>
    this.write('actions', () => {
      const object = this.existing(resource, ref, patch.metadata ?? { uid: patch[0].value });
      if (Array.isArray(patch)) {
        if (!object.metadata.finalizers?.includes(patch[1].value)) throw new ApiError(422, 'a test failed');
        this.cluster.removeFinalizer(object, patch[1].value);
      } else for (const part of ['metadata', 'spec']) Object.assign(object[part], patch[part]);
      return object;
    });

  private stored({ kind }: any, { name }: any) {
    return this.cluster.objects(kind).find(({ metadata }) => metadata.name === name);
  }

  private existing(resource: any, ref: any, preconditions: any) {
    const object = this.stored(resource, ref);
    if (!object) throw new ApiError(404, 'not found');
    const differs = (field: string) => (preconditions[field] ?? object.metadata[field]) !== object.metadata[field];
    if (differs('uid') || differs('resourceVersion')) throw new ApiError(409, 'it has changed');
    return object;
  }

  private read(get: () => unknown) {
    return this.mishap === 'reads fail' ? Promise.reject(new ConnectionError()) : Promise.resolve(copy(get()));
  }

  private async write(what: 'actions' | 'status', change: () => unknown) {
    await Promise.resolve(this.writes++);
    if (this.mishap.startsWith(`${what} fail`)) throw new ConnectionError();
    const result = change();
    this.cluster.commit();
    if (this.mishap === `reply to ${what} lost`) throw new ConnectionError();
    return copy(result);
  }
}
