import { isDeepStrictEqual } from 'node:util';
import { Api, type Labels, selectorOf } from './api.js';
import { runLabel } from './builders.js';
import { credentials, type Credentials, writeKubeconfig } from './credentials.js';
import { brokenInvariants, ENDINGS } from './invariants.js';
import { cli, kubectl, type ProgramOptions } from './programs.js';
import { noteRun } from './report.js';
import { follow, type WaitOptions, watchUntil } from './watch.js';

/** A phase, a part of status, or a check of the whole run. */
type Wanted = string | Record<string, unknown> | ((run: any) => unknown);

/** A namespace with what tests do in one. It records every version of its runs and checks the invariants on each. */
export class Namespace extends Api {
  private readonly versions = new Map<string, any[]>();
  private readonly closed = new AbortController();
  private kubeconfigFile?: string;
  readonly violations: { run: string; text: string }[] = [];

  constructor(
    readonly name: string,
    private readonly cluster: Credentials = credentials(),
  ) {
    super(name, cluster);
  }

  get signal() {
    return this.closed.signal;
  }

  /** Makes the namespace and starts recording. */
  async setUp(labels: Record<string, string> = {}) {
    await this.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: this.name, labels } });
    // Pods are refused until this exists, and a Job that was refused backs off.
    await this.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } });
    void follow(this, this.path('ProjectRun'), this.signal, (_, changed) => changed.forEach((run) => this.record(run)));
    return this;
  }

  close() {
    this.closed.abort();
  }

  private record(run: any) {
    const { name, uid, resourceVersion } = run.metadata;
    const versions = this.history(name);
    const previous = versions.findLast((version) => version.metadata.uid === uid);
    if (previous?.metadata.resourceVersion === resourceVersion) return;
    this.versions.set(name, [...versions, run]);
    for (const rule of brokenInvariants(run, previous)) {
      this.violations.push({ run: name, text: `Run ${name} broke the rule "${rule}": ${JSON.stringify(run.status)}` });
    }
  }

  history(run: string) {
    return this.versions.get(run) ?? [];
  }

  override create(object: any) {
    if (object.kind === 'ProjectRun') noteRun(this, object.metadata.name);
    return super.create(object);
  }

  private named(kind: string, name: string) {
    return `${this.path(kind)}?fieldSelector=metadata.name=${name}`;
  }

  waitFor(
    kind: string,
    name: string,
    check: (object: any) => unknown = () => true,
    options?: WaitOptions,
  ): Promise<any> {
    const what = `${kind} ${name} to meet ${String(check)}`;
    return watchUntil(this, this.named(kind, name), what, ([object]) => object && check(object) && object, options);
  }

  async waitForGone(kind: string, name: string, options?: WaitOptions) {
    await watchUntil(this, this.named(kind, name), `${kind} ${name} to go`, (found) => found.length === 0, options);
  }

  waitForList(kind: string, labels: Labels, check: (items: any[]) => unknown, options?: WaitOptions) {
    const path = `${this.path(kind)}?labelSelector=${encodeURIComponent(selectorOf(labels))}`;
    const what = `each ${kind} with ${selectorOf(labels)} to meet ${String(check)}`;
    return watchUntil(this, path, what, (items) => Boolean(check(items)) && items, options);
  }

  waitForPods(run: string, check: (pods: any[]) => unknown, options?: WaitOptions) {
    noteRun(this, run);
    return this.waitForList('Pod', runLabel(run), check, options);
  }

  /** Fails at once when the run breaks an invariant, or ends in a way that rules out the wanted phase or reason. */
  waitForRun(name: string, wanted: Wanted, options?: WaitOptions): Promise<any> {
    noteRun(this, name);
    const part = typeof wanted === 'string' ? { phase: wanted } : wanted;
    const what = `run ${name} to reach ${typeof part === 'function' ? String(part) : JSON.stringify(part)}`;
    const failure = new Error();
    const check = ([run]: any[]) => {
      if (!run) return undefined;
      const status = run.status ?? {};
      const broken = [
        ...this.violations.filter((entry) => entry.run === name).map((entry) => entry.text),
        ...brokenInvariants(run),
      ];
      if (broken.length > 0) throw Object.assign(failure, { message: `Invariant broken: ${broken.join('\n')}` });
      if (typeof part === 'function') return Boolean(part(run)) && run;
      const differing = Object.keys(part).filter((key) => !isDeepStrictEqual(status[key], part[key]));
      if (ENDINGS.includes(status.phase) && differing.some((key) => key === 'phase' || key === 'reason')) {
        const message = `Waited for ${what}, but it ended as ${status.phase}/${status.reason}: ${status.message}`;
        throw Object.assign(failure, { message });
      }
      return differing.length === 0 && run;
    };
    return watchUntil(this, this.named('ProjectRun', name), what, check, options);
  }

  jobs(run: string) {
    return this.list('Job', runLabel(run));
  }

  /** Oldest first. */
  async pods(run: string) {
    const pods = await this.list('Pod', runLabel(run));
    return pods.sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
  }

  async events(name: string): Promise<any[]> {
    return (await this.request('GET', `${this.path('Event')}?fieldSelector=involvedObject.name=${name}`)).items;
  }

  async podLog(pod: any, container: string = pod.spec.containers[0].name): Promise<string> {
    return this.request('GET', this.path('Pod', `${pod.metadata.name}/log?container=${container}`));
  }

  /** The output of the run's main pods, oldest first. */
  async logs(run: string, container?: string) {
    const pods = (await this.pods(run)).filter((pod) => pod.metadata.labels['projectrun.dev/role'] === 'main');
    return (await Promise.all(pods.map((pod) => this.podLog(pod, container)))).join('');
  }

  /** The administrator's, with this namespace as the default. */
  get kubeconfig() {
    return (this.kubeconfigFile ??= writeKubeconfig({ ...this.cluster, namespace: this.name }));
  }

  kubectl(args: string[], options: ProgramOptions = {}) {
    return kubectl(args, { ...options, env: { KUBECONFIG: this.kubeconfig, ...options.env } });
  }

  kubectlApply(manifest: string | object, options: ProgramOptions = {}) {
    const input = typeof manifest === 'string' ? manifest : JSON.stringify(manifest);
    return this.kubectl(['apply', '-f', '-'], { input, ...options });
  }

  cli(args: string[], options: ProgramOptions = {}) {
    return cli(args, { ...options, env: { KUBECONFIG: this.kubeconfig, ...options.env } });
  }
}
