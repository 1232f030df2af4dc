import { type Operator, type OperatorOptions, startOperator } from '../harness/operator.js';
import { until } from '../harness/until.js';
import { FaultProxy } from './proxy.js';

export interface ReplicaOptions extends Omit<OperatorOptions, 'server' | 'kubeconfig'> {
  /** The API server behind the proxy, if not the cluster's first. */
  upstream?: string;
  /** Writes the kubeconfig, given the proxy's address. */
  kubeconfig?: (server: string) => string;
}

/** An operator behind a proxy of its own. Like a pod, it can be started again when it has ended. */
export class Replica {
  private readonly processes: Operator[] = [];
  private readonly ended = new Set<Operator>();
  private starting?: Promise<unknown>;
  private closed = false;

  private constructor(
    readonly proxy: FaultProxy,
    private readonly options: ReplicaOptions,
  ) {}

  static async create(options: ReplicaOptions) {
    return new Replica(await FaultProxy.start({ url: options.upstream }), options);
  }

  get process() {
    return this.processes.at(-1)!;
  }

  get starts() {
    return this.processes.length;
  }

  async start({ ready = true } = {}) {
    const server = this.proxy.url;
    const options = { ...this.options, server, kubeconfig: this.options.kubeconfig?.(server), ready: false };
    await (this.starting = startOperator(options).then((process) => {
      this.processes.push(process);
      void process.exited.then(() => this.ended.add(process));
    }));
    if (ready) await this.process.until('to be ready', async () => (await this.probe('/readyz')) === 200);
    return this;
  }

  /** Starts it, and again whenever it ends. */
  async supervise() {
    while (!this.closed) await (await this.start({ ready: false })).process.exited;
  }

  async probe(path: string) {
    return (await fetch(this.process.url + path)).status;
  }

  kill() {
    return this.process.stop('SIGKILL');
  }

  signal(signal: NodeJS.Signals) {
    void this.process.stop(signal);
  }

  /** Whether the present process has said that it leads, and has neither taken it back nor ended. */
  get leads() {
    const log = this.starts > 0 && !this.ended.has(this.process) ? this.process.log() : '';
    return log.includes('"leading"') && !log.includes('no longer leading');
  }

  untilItLeads() {
    return until('a replica to lead', () => this.leads, { interval: 50 });
  }

  log() {
    return this.processes.map((process) => process.log()).join('--- started again\n');
  }

  async close() {
    this.closed = true;
    await this.starting;
    if (this.starts > 0) await this.kill();
    this.proxy.close();
  }
}
