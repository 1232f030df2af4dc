import { EventEmitter, once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { everyChange } from '../../test/faults/changes.js';
import { BUSYBOX } from '../../test/harness/addresses.js';
import { type ControlPlane, startControlPlane } from '../../test/harness/cluster/control-plane.js';
import { type Process, startProcess } from '../../test/harness/process.js';
import { kubectl } from '../../test/harness/programs.js';
import { freePort } from '../../test/harness/servers.js';
import type { Contestant } from './contestants.js';

export const NAMESPACES = ['sweep', 'other'] as const;
export const CONTAINER = { image: BUSYBOX, command: ['true'] };
const CLIENTS = 16;
const LONGEST_SILENCE_MS = 120_000;

export const inParallel = <T>(items: T[], work: (item: T) => Promise<unknown>) =>
  new PQueue({ concurrency: CLIENTS }).addAll(items.map((item) => () => work(item)));

/** One contestant on a fresh etcd and API server. There is no Job controller: `complete` stands in for it. */
export class Track {
  process!: Process;
  url = '';
  private readonly news = new EventEmitter().setMaxListeners(0);
  private readonly watchdog = setTimeout(() => this.fail('The trial has stalled'), LONGEST_SILENCE_MS);
  private readonly closed = new AbortController();

  private constructor(
    readonly plane: ControlPlane,
    private readonly contestant: Contestant,
  ) {}

  static async use<T>(contestant: Contestant, work: (track: Track) => Promise<T>) {
    const track = new Track(await startControlPlane({ controllers: false, audit: false }), contestant);
    try {
      await track.prepare();
      await track.start();
      return await Promise.race([
        work(track),
        once(track.news, 'error').then(([error]) => Promise.reject(error as Error)),
      ]);
    } finally {
      clearTimeout(track.watchdog);
      track.closed.abort();
      await Promise.all([(track.process as Process | undefined)?.stop(), track.plane.stop()]);
      rmSync(track.plane.dir, { recursive: true });
    }
  }

  async start() {
    const port = await freePort();
    this.url = `http://127.0.0.1:${port}`;
    const command = [process.execPath, ...this.contestant.args(this.plane, port)];
    this.process = startProcess('the contestant', command, { logFile: join(this.plane.dir, 'contestant.log') });
    void this.process.exited.then(({ exitCode }) => exitCode && this.fail('The contestant has crashed'));
  }

  ready() {
    return this.process.until('to be ready', async () => (await fetch(`${this.url}/readyz`)).ok);
  }

  /** The next time that a run's Job appears (`Job`) or is deleted (`deletion`), or that the run shows a phase. */
  next(what: string, run: string) {
    return new Promise<any>((resolve) => this.news.once(`${what} ${run}`, resolve));
  }

  onStatus(listener: (run: string, status: any) => void) {
    this.news.on('status', listener);
  }

  submit(name: string, namespace: string = NAMESPACES[0], spec: object = {}) {
    const { apiVersion, kind } = this.contestant;
    return this.plane.api.request('POST', this.runs(namespace), {
      apiVersion,
      kind,
      metadata: { name },
      spec: { ...CONTAINER, ...spec },
    });
  }

  /** Submits a run, and waits for its Job. */
  async launch(name: string, namespace?: string, spec?: object) {
    return (await Promise.all([this.next('Job', name), this.submit(name, namespace, spec)]))[0];
  }

  cancel(name: string) {
    return this.patch(`${this.runs(NAMESPACES[0])}/${name}`, { spec: { cancel: true } });
  }

  complete({ namespace, name }: { namespace: string; name: string }) {
    const time = new Date().toISOString();
    const verdict = { status: 'True', reason: 'CompletionsReached', lastTransitionTime: time };
    const conditions = [
      { type: 'SuccessCriteriaMet', ...verdict },
      { type: 'Complete', ...verdict },
    ];
    const status = { succeeded: 1, startTime: time, completionTime: time, conditions };
    return this.patch(this.plane.api.path('Job', `${name}/status`, namespace), { status });
  }

  private fail(why: string) {
    this.news.emit('error', new Error(`${why}. Its log ends:\n${this.process.log().slice(-2000)}`));
  }

  private patch(path: string, body: object) {
    return this.plane.api.request('PATCH', path, body, 'application/merge-patch+json');
  }

  private runs(namespace?: string) {
    const { apiVersion, kind } = this.contestant;
    return `/apis/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${kind.toLowerCase()}s`;
  }

  private async prepare() {
    const { api, kubeconfig } = this.plane;
    await this.contestant.install(this.plane);
    for (const name of NAMESPACES) {
      await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
      await api.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: name } });
    }
    await kubectl(['wait', '--kubeconfig', kubeconfig, '--for=condition=Established', 'crd', '--all']);
    await everyChange(api, this.runs(), this.closed.signal, ({ metadata, status }) => {
      this.watchdog.refresh();
      this.news.emit(`${status?.phase} ${metadata.name}`);
      this.news.emit('status', metadata.name, status);
    });
    await everyChange(api, api.path('Job'), this.closed.signal, ({ metadata }, gone) => {
      this.watchdog.refresh();
      const run = metadata.ownerReferences?.[0].name ?? metadata.name;
      this.news.emit(`${gone || metadata.deletionTimestamp ? 'deletion' : 'Job'} ${run}`, metadata);
    });
  }
}
