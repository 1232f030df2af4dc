import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus, messageOf } from '../../kube/errors.js';
import type { KubeObject } from '../../kube/objects.js';
import { reflect, type RestartCause } from '../../kube/reflector.js';
import type { Query, Resource } from '../../kube/resources.js';
import { Store, type StoreOptions } from '../../kube/store.js';
import type { Session } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';

/** Long enough for an API server to restart, or a laptop to change networks. */
const patienceSeconds = Number(process.env.PROJECTRUN_RECONNECT_SECONDS || 60);
// Checked on loading, which is before a command creates or cancels anything.
if (!(patienceSeconds >= 0)) throw new CliError('PROJECTRUN_RECONNECT_SECONDS must be a number of seconds, such as 60');

/** The watches of one command, and a way to wait on what they see. */
export class Observer {
  private readonly stop = new AbortController();
  private readonly changes = new EventEmitter();
  private probing = false;
  readonly signal = this.stop.signal;

  constructor(private readonly session: Session) {}

  watch<T extends KubeObject>(resource: Resource<T>, query: Query, onChange?: StoreOptions<T>['onChange']): Store<T> {
    const store = new Store<T>({
      onChange: (...change) => {
        onChange?.(...change);
        this.wake();
      },
    });
    const onRestart = (cause: RestartCause, error?: unknown): void => {
      if (cause === 'error') void this.probe(resource, error);
    };
    void reflect({ ...this.session, resource, query, signal: this.signal, onRestart }, store);
    return store;
  }

  /** Waits until `look` finds something, or for `limitMs`. Throws when the watches have given up. */
  async until<T>(look: () => T, limitMs?: number): Promise<T> {
    const state = { expired: false };
    const expire = (): void => {
      state.expired = true;
      this.wake();
    };
    const timer = limitMs === undefined ? undefined : setTimeout(expire, Math.min(limitMs, 2 ** 31 - 1));
    try {
      for (;;) {
        this.signal.throwIfAborted();
        const found = look();
        if (found || state.expired) return found;
        await once(this.changes, 'change');
      }
    } finally {
      clearTimeout(timer);
    }
  }

  /** Throws if the user may not list these. A watch that is refused ends all the others. */
  async checkAccess(resource: Resource): Promise<void> {
    await this.listOne(resource).catch((error: unknown) => {
      if (hasStatus(error, 403)) throw error;
    });
  }

  wake(): void {
    this.changes.emit('change');
  }

  close(reason?: Error): void {
    this.stop.abort(reason);
    this.wake();
  }

  private async listOne(resource: Resource): Promise<void> {
    const { client, namespace } = this.session;
    await client.pages(resource, namespace, { query: { limit: 1 }, signal: this.signal }).next();
  }

  /** After a watch has failed, asks the server directly: a quiet watch and a dead one look the same from here. */
  private async probe(resource: Resource, cause: unknown): Promise<void> {
    if (this.probing) return;
    this.probing = true;
    const deadline = performance.now() + patienceSeconds * 1000;
    let error = cause;
    while (!hasStatus(error, 403) && performance.now() < deadline && !this.signal.aborted) {
      try {
        await this.listOne(resource);
        this.probing = false;
        return;
      } catch (failure) {
        error = failure;
        await sleep(1000, undefined, { ref: false });
      }
    }
    const message = `lost sight of the run (${messageOf(error)}); it goes on: see \`projectrun wait\``;
    this.close(new CliError(message, EXIT.unknown));
  }
}
