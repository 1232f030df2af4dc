import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from './connection.js';
import { ApiError, hasStatus, ResponseTooLarge } from './errors.js';
import type { HttpRequest, HttpResponse } from './http.js';
import type { KubeObject, Manifest, Ref } from './objects.js';
import { pathOf, pods, type Address, type Query, type Resource } from './resources.js';

const TIMEOUT_MS = 15_000;
const THROTTLED_RETRIES = 2;
const LONGEST_INLINE_WAIT_MS = 2_000;
/** A page is in memory several times over while it is parsed, so pages are sized by bytes as well as by objects. */
const PAGE = { firstObjects: 32, mostObjects: 500, usualBytes: 2 * 2 ** 20, mostBytes: 16 * 2 ** 20 };

export interface CallOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
  query?: Query;
  subresource?: string;
}

interface ClientOptions {
  /** Throws when this process must not write. */
  writeGuard?: () => void;
  /** `code` is 0 when no answer came. */
  onRequest?: (verb: string, resource: string, code: number) => void;
}

interface Page<T> {
  metadata: { resourceVersion: string; continue?: string };
  items: T[];
}

export interface PatchOperation {
  op: 'add' | 'remove' | 'replace' | 'test';
  path: string;
  value?: unknown;
}

/** A list is a JSON patch; an object is a merge patch. */
export type Patch = PatchOperation[] | Record<string, unknown>;

export type Propagation = 'Background' | 'Foreground';

interface Call extends CallOptions {
  body?: unknown;
  contentType?: string;
  maxBytes?: number;
  stream?: boolean;
}

/** JSON requests to the API server. Unlike the library's typed calls, it keeps fields that it does not know. */
export class KubeClient {
  constructor(
    readonly connection: Connection,
    private readonly options: ClientOptions = {},
  ) {}

  get<T extends KubeObject>(resource: Resource<T>, ref: Ref, options?: CallOptions): Promise<T> {
    return this.call('GET', resource, ref, options);
  }

  /** As `get`, but undefined when the object does not exist. */
  async find<T extends KubeObject>(resource: Resource<T>, ref: Ref, options?: CallOptions): Promise<T | undefined> {
    try {
      return await this.get(resource, ref, options);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  /** Pages of a list. Selectors go in `options.query`. With no namespace it lists them all. */
  async *pages<T extends KubeObject>(
    resource: Resource<T>,
    namespace: string | undefined,
    options: CallOptions = {},
  ): AsyncGenerator<Page<T>> {
    const most = Number(options.query?.limit ?? PAGE.mostObjects);
    let limit = Math.min(most, PAGE.firstObjects);
    let token: string | undefined;
    for (;;) {
      const query = { ...options.query, limit, continue: token };
      const read = await this.page<T>(resource, namespace, { ...options, query }, limit);
      // The objects here are far larger than those before them, so the same page is asked for again with fewer.
      const fitting = read ? (limit * PAGE.usualBytes) / read.bytes : limit / 8;
      limit = Math.max(1, Math.min(most, Math.floor(fitting)));
      if (!read) continue;
      yield read.page;
      token = read.page.metadata.continue;
      if (!token) return;
    }
  }

  async list<T extends KubeObject>(resource: Resource<T>, namespace: string, options?: CallOptions): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages(resource, namespace, options)) items.push(...page.items);
    return items;
  }

  /** The version that a consistent list of a resource has now. */
  async currentVersion(resource: Resource, namespace: string | undefined, signal?: AbortSignal): Promise<string> {
    const page = await this.call<Page<unknown>>('GET', resource, { namespace }, { query: { limit: 1 }, signal });
    return page.metadata.resourceVersion;
  }

  /** A field that the server does not know is refused, by name. */
  create<T extends KubeObject>(resource: Resource<T>, manifest: Manifest, options: CallOptions = {}): Promise<T> {
    const body = { apiVersion: resource.apiVersion, kind: resource.kind, ...manifest };
    const query = { fieldValidation: 'Strict', ...options.query };
    return this.call('POST', resource, { namespace: manifest.metadata.namespace }, { ...options, query, body });
  }

  replace<T extends KubeObject>(resource: Resource<T>, object: T, options?: CallOptions): Promise<T> {
    const body = { ...object, apiVersion: resource.apiVersion, kind: resource.kind };
    return this.call('PUT', resource, object.metadata, { ...options, body });
  }

  patch<T extends KubeObject>(resource: Resource<T>, ref: Ref, patch: Patch, options?: CallOptions): Promise<T> {
    const contentType = `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`;
    return this.call('PATCH', resource, ref, { ...options, body: patch, contentType });
  }

  /** Deletes exactly the object with this UID. A policy is always sent: without one a Job's pods keep running. */
  async delete(
    resource: Resource,
    ref: Ref & { uid: string },
    propagationPolicy: Propagation = 'Background',
    resourceVersion?: string,
  ): Promise<void> {
    const body = { propagationPolicy, preconditions: { uid: ref.uid, resourceVersion } };
    await this.call('DELETE', resource, ref, { body });
  }

  /** A pod's log. `options.query` takes `container`, `follow`, `tailLines` and the like. */
  logs(pod: Ref, options: CallOptions): Promise<Readable> {
    return this.stream(pods, pod, { ...options, subresource: 'log' });
  }

  /** The body of a response that is read as it comes, such as a watch. */
  async stream(resource: Resource, address: Address, options: CallOptions): Promise<Readable> {
    return (await this.send('GET', resource, address, { ...options, stream: true })).stream as Readable;
  }

  /** Undefined when the page is too large, and could be smaller. */
  private async page<T>(
    resource: Resource,
    namespace: string | undefined,
    options: CallOptions,
    limit: number,
  ): Promise<{ page: Page<T>; bytes: number } | undefined> {
    try {
      const maxBytes = limit > 1 ? PAGE.mostBytes : undefined;
      const { text } = await this.send('GET', resource, { namespace }, { ...options, maxBytes });
      return { page: JSON.parse(text) as Page<T>, bytes: text.length };
    } catch (error) {
      if (error instanceof ResponseTooLarge) return undefined;
      throw error;
    }
  }

  private async call<T>(method: string, resource: Resource, address: Address, call: Call = {}): Promise<T> {
    return JSON.parse((await this.send(method, resource, address, call)).text) as T;
  }

  /** Returns a response that succeeded. Throws `ApiError` for any other. */
  private async send(method: string, resource: Resource, address: Address, call: Call): Promise<HttpResponse> {
    const { subresource, query, body, contentType = 'application/json', timeoutMs = TIMEOUT_MS } = call;
    const request: HttpRequest = {
      method,
      path: pathOf(resource, { namespace: address.namespace, name: address.name, subresource }, query),
      headers: body === undefined ? {} : { 'content-type': contentType },
      body: body === undefined ? undefined : JSON.stringify(body),
      timeoutMs,
      signal: call.signal,
      stream: call.stream,
      maxBytes: call.maxBytes,
      guard: method === 'GET' ? undefined : this.options.writeGuard,
    };
    const label = subresource ? `${resource.plural}/${subresource}` : resource.plural;
    for (let repeats = 0; ; repeats++) {
      let response: HttpResponse | undefined;
      try {
        response = await this.connection.send(request);
      } finally {
        this.options.onRequest?.(method, label, response?.statusCode ?? 0);
      }
      if (response.statusCode < 300) return response;
      const refusal = refusalOf(response);
      // Only these two refusals prove that nothing was done, so only they are repeated: a 401 with new credentials.
      const wait = refusal.retryAfterMs ?? Infinity;
      if (refusal.status === 401 && repeats === 0) continue;
      if (refusal.status !== 429 || repeats >= THROTTLED_RETRIES || wait > LONGEST_INLINE_WAIT_MS) throw refusal;
      await sleep(wait);
    }
  }
}

function refusalOf({ statusCode, statusMessage = '', headers, text }: HttpResponse): ApiError {
  const isStatus = String(headers['content-type']).startsWith('application/json') && text.startsWith('{');
  const message = isStatus ? (JSON.parse(text) as { message?: string }).message : text.trim().slice(0, 300);
  const retryAfterMs = parseFloat(String(headers['retry-after'])) * 1000;
  const said = message === undefined || message === '' ? `${statusCode} ${statusMessage}` : message;
  return new ApiError(statusCode, said, Number.isFinite(retryAfterMs) ? retryAfterMs : undefined);
}
