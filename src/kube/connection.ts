import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { KubeconfigError, messageOf } from './errors.js';
import { HttpClient, type HttpRequest, type HttpResponse } from './http.js';

interface Credentials {
  http: HttpClient;
  headers: Record<string, string>;
}

const CREDENTIALS_REFRESH_MS = 30_000;
/** The API server closes a connection after 90 s without a request. */
const IDLE_MS = 80_000;

/** Kept connections to one API server, with credentials that are refreshed. */
export class Connection {
  config: KubeConfig;
  private http?: HttpClient;
  private credentials?: Promise<Credentials>;
  private expires = 0;

  constructor(private readonly choice: KubeconfigChoice) {
    this.config = loadKubeconfig(choice);
  }

  get server(): string {
    return this.config.getCurrentCluster()?.server ?? '';
  }

  /** The context's namespace, or the pod's own. */
  get namespace(): string {
    return this.config.getContextObject(this.config.currentContext)?.namespace ?? 'default';
  }

  /** Reads the credentials again, since a rotated token is otherwise noticed only after a minute. */
  reload(): void {
    const config = loadKubeconfig({ ...this.choice, context: this.config.currentContext });
    if (config.getCurrentCluster()?.server === this.server) this.config = config;
    this.credentials = undefined;
  }

  async send(request: HttpRequest): Promise<HttpResponse> {
    const { http, headers } = await this.currentCredentials();
    return http.send({ ...request, headers: Object.assign({}, headers, request.headers) });
  }

  private currentCredentials(): Promise<Credentials> {
    if (this.credentials && performance.now() < this.expires) return this.credentials;
    this.expires = performance.now() + CREDENTIALS_REFRESH_MS;
    return (this.credentials = this.authenticate().catch((error: unknown) => {
      this.credentials = undefined;
      throw new KubeconfigError(`cannot get credentials for ${this.server}: ${messageOf(error)}`);
    }));
  }

  private async authenticate(): Promise<Credentials> {
    const headers: Record<string, string> = { accept: 'application/json, */*', 'user-agent': 'projectrun' };
    const applied: RequestOptions = { headers };
    await this.config.applyToHTTPSOptions(applied);
    if (applied.auth && !headers.Authorization)
      headers.Authorization = `Basic ${Buffer.from(applied.auth).toString('base64')}`;
    this.http ??= new HttpClient(this.server, { idleMs: IDLE_MS, proxyUrl: this.config.getCurrentCluster()?.proxyUrl });
    this.http.useTls(applied);
    return { http: this.http, headers };
  }
}

export interface KubeconfigChoice {
  kubeconfig?: string;
  context?: string;
}

/**
 * Finds credentials as kubectl does. The library's own `loadFromDefault` falls back to localhost:8080, lets the last
 * file's context win, and refuses files that repeat a name.
 */
export function loadKubeconfig({ kubeconfig, context }: KubeconfigChoice, env = process.env): KubeConfig {
  const candidates = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = kubeconfig === undefined ? candidates.filter((file) => existsSync(file)) : [kubeconfig];
  const config = new KubeConfig();
  if (files.length > 0) mergeInto(config, files.map(read));
  else if (env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  else throw new KubeconfigError(`no cluster: ${candidates.join(', ')} does not exist; set --kubeconfig or KUBECONFIG`);

  const name = context ?? config.currentContext;
  const choices = `the contexts are: ${config.contexts.map((each) => each.name).join(', ') || 'none'}`;
  if (!name) throw new KubeconfigError(`no cluster: no context is current, so set --context; ${choices}`);
  if (!config.getContextObject(name)) throw new KubeconfigError(`context "${name}" does not exist; ${choices}`);
  config.setCurrentContext(name);
  if (!config.getCurrentCluster()) throw new KubeconfigError(`context "${name}" names a cluster that is not defined`);
  return config;
}

function read(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
  } catch (error) {
    throw new KubeconfigError(`cannot read the kubeconfig ${file}: ${messageOf(error).split('\n')[0] ?? ''}`);
  }
  return config;
}

/** Look-ups take the first entry of a name, so the first file wins. */
function mergeInto(config: KubeConfig, files: KubeConfig[]): void {
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: files.find((file) => file.currentContext)?.currentContext ?? '',
  });
}
