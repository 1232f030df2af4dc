import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { credentials, type Credentials } from './credentials.js';

const KINDS = {
  v1: 'Pod Service ConfigMap Secret Event ServiceAccount PersistentVolumeClaim ResourceQuota LimitRange Namespace* Node* PersistentVolume*',
  'batch/v1': 'Job CronJob',
  'apps/v1': 'Deployment ReplicaSet StatefulSet',
  'projectrun.dev/v1alpha1': 'ProjectRun ProjectRunTemplate RunSchedule RunSweep RunViewer',
  'rbac.authorization.k8s.io/v1': 'Role RoleBinding ClusterRole* ClusterRoleBinding*',
  'coordination.k8s.io/v1': 'Lease',
  'networking.k8s.io/v1': 'NetworkPolicy Ingress',
  'discovery.k8s.io/v1': 'EndpointSlice',
  'policy/v1': 'PodDisruptionBudget',
  'scheduling.k8s.io/v1': 'PriorityClass*',
  'storage.k8s.io/v1': 'StorageClass*',
  'apiextensions.k8s.io/v1': 'CustomResourceDefinition*',
  'admissionregistration.k8s.io/v1':
    'ValidatingWebhookConfiguration* MutatingWebhookConfiguration* ValidatingAdmissionPolicy* ValidatingAdmissionPolicyBinding*',
  'admissionregistration.k8s.io/v1beta1': 'MutatingAdmissionPolicy* MutatingAdmissionPolicyBinding*',
};

/** A star marks a kind that has no namespace. */
const resources = new Map(
  Object.entries(KINDS).flatMap(([version, kinds]) =>
    kinds.split(' ').map((entry) => {
      const kind = entry.replace('*', '');
      const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`;
      return [kind, { base: version === 'v1' ? '/api/v1' : `/apis/${version}`, plural, namespaced: kind === entry }];
    }),
  ),
);

export type Labels = string | Record<string, string>;
export const selectorOf = (labels: Labels) =>
  typeof labels === 'string'
    ? labels
    : Object.entries(labels)
        .map((pair) => pair.join('='))
        .join(',');

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const agent = new Agent({ keepAlive: true, timeout: 30_000 });

async function unlessMissing<T>(result: Promise<T>) {
  try {
    return await result;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

/** Plain JSON over kept connections. It shares no code with the operator, whose work it checks. */
export class Api {
  constructor(
    readonly namespace?: string,
    private readonly access?: Pick<Credentials, 'server' | 'ca' | 'token'>,
  ) {}

  path(kind: string, name?: string, namespace = this.namespace) {
    const resource = resources.get(kind);
    if (!resource) throw new Error(`The kind ${kind} is not in the table of test/harness/api.ts`);
    const scope = resource.namespaced && namespace ? `/namespaces/${namespace}` : '';
    return `${resource.base}${scope}/${resource.plural}${name ? `/${name}` : ''}`;
  }

  async open(method: string, path: string, options: { body?: unknown; type?: string; signal?: AbortSignal } = {}) {
    const { server, ca, token } = this.access ?? credentials();
    const body = options.body === undefined ? '' : JSON.stringify(options.body);
    const headers = {
      authorization: `Bearer ${token}`,
      'user-agent': 'test-harness',
      'content-type': options.type ?? 'application/json',
      'content-length': Buffer.byteLength(body),
    };
    const send = () =>
      new Promise<IncomingMessage>((resolve, reject) => {
        request(server + path, { method, headers, agent, ca, signal: options.signal }, resolve)
          .on('error', reject)
          .end(body);
      });
    let response = await send();
    // The first lists and watches of a kind get a 429, until the server has filled its cache of it.
    for (let waits = 0; response.statusCode === 429 && waits < 30; waits++) {
      await sleep(1000 * Number(response.resume().headers['retry-after'] ?? 1));
      response = await send();
    }
    if (response.statusCode! < 300) return response;
    const answer = await read(response);
    throw new ApiError(response.statusCode!, `${method} ${path}: ${response.statusCode} ${answer.message ?? answer}`);
  }

  async request(method: string, path: string, body?: unknown, type?: string) {
    return read(await this.open(method, path, { body, type }));
  }

  get(kind: string, name: string) {
    return unlessMissing(this.request('GET', this.path(kind, name)));
  }

  async list(kind: string, labels: Labels = ''): Promise<any[]> {
    const query = `labelSelector=${encodeURIComponent(selectorOf(labels))}`;
    return (await this.request('GET', `${this.path(kind)}?${query}`)).items;
  }

  create(object: any) {
    const path = this.path(object.kind, undefined, object.metadata.namespace);
    return this.request('POST', `${path}?fieldValidation=Strict`, object);
  }

  apply(object: any) {
    const path = this.path(object.kind, object.metadata.name, object.metadata.namespace);
    return this.request('PATCH', `${path}?fieldManager=test&force=true`, object, 'application/apply-patch+yaml');
  }

  /** An object is a merge patch, an array a JSON patch. */
  patch(kind: string, name: string, patch: object, subresource?: string) {
    const path = this.path(kind, subresource ? `${name}/${subresource}` : name);
    return this.request('PATCH', path, patch, `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`);
  }

  /** Deletes dependents in the background, as kubectl does. What is already gone is no error. */
  delete(kind: string, name: string, options: object = {}) {
    return unlessMissing(
      this.request('DELETE', this.path(kind, name), { propagationPolicy: 'Background', ...options }),
    );
  }
}

async function read(response: IncomingMessage): Promise<any> {
  const body = await text(response);
  return response.headers['content-type']?.startsWith('application/json') ? JSON.parse(body) : body;
}

export const admin = (namespace?: string) => new Api(namespace);

export async function serviceAccountToken(namespace: string | { name: string }, name: string, api = admin()) {
  const path = api.path('ServiceAccount', `${name}/token`, typeof namespace === 'string' ? namespace : namespace.name);
  return (await api.request('POST', path, { spec: { expirationSeconds: 86_400 } })).status.token as string;
}
