import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from './client.js';
import { hasStatus, messageOf } from './errors.js';
import type { Lease, Ref } from './objects.js';
import type { Log } from './reporting.js';
import { allow, leases } from './resources.js';

// client-go's defaults. The 5 s between the first two are for writes that were on their way when the leader stopped.
const LEASE_SECONDS = 15;
const RENEW_DEADLINE_MS = 10_000;
const RENEW_EVERY_MS = 2_000;
const RETRY_EVERY_MS = 1_000;
/** Short enough that a dead connection leaves time for another before the deadline. */
const call = { timeoutMs: 4_000 };

export const leasePermissions = [allow(leases, ['get', 'create', 'update'], 'Elect a leader.')];

interface ElectorOptions extends Ref {
  client: KubeClient;
  /** Unique to this process: a restarted container must not be taken for the earlier one. */
  identity: string;
  log: Log;
}

/** Leader election on a Lease. It compares no clocks: each replica times what it has seen on its own. */
export class LeaderElector {
  /** Resolves when leadership ends other than by `release`. It is never regained. */
  readonly lost: Promise<void>;
  private markLost: () => void = () => undefined;
  private readonly ended = new AbortController();
  private seen?: { lease: Lease; since: number };
  private leadsUntil = -Infinity;
  private deadline?: NodeJS.Timeout;
  private renewing?: Promise<void>;
  private lastProblem?: string;

  constructor(private readonly options: ElectorOptions) {
    this.lost = new Promise((resolve) => (this.markLost = resolve));
  }

  /** Resolves when leading, and goes on renewing. Rejects if the signal aborts, or the Lease is forbidden from the start. */
  async acquire(signal: AbortSignal): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      await this.claim().catch((error: unknown) => {
        // Once we have read the Lease, it may be an API server that has just started, and has yet to load its roles.
        if (!this.seen && hasStatus(error, 403, 404)) throw error;
        this.report(error);
      });
      if (this.isLeading()) break;
      await sleep(RETRY_EVERY_MS, undefined, { signal });
    }
    this.options.log.info('leading', { identity: this.options.identity });
    this.renewing = this.keepRenewing();
  }

  /** Reads the clock, since no timer has fired yet in a process that was frozen. */
  isLeading(): boolean {
    return !this.ended.signal.aborted && performance.now() < this.leadsUntil;
  }

  /** Lets a standby take over at once. Call it when no write is under way. */
  async release(): Promise<void> {
    const { client, identity } = this.options;
    const wasLeading = this.isLeading();
    this.end();
    if (!wasLeading) return;
    await this.renewing;
    try {
      const lease = await client.get(leases, this.options, call);
      if (lease.spec?.holderIdentity !== identity) return;
      await client.replace(leases, { ...lease, spec: released(lease.spec, new Date()) }, call);
    } catch (error) {
      this.report(error);
    }
  }

  private async keepRenewing(): Promise<void> {
    const { signal } = this.ended;
    let pause = RENEW_EVERY_MS;
    for (;;) {
      await sleep(pause, undefined, { signal }).catch(() => undefined);
      if (!this.isLeading()) return;
      try {
        await this.claim();
        pause = RENEW_EVERY_MS;
      } catch (error) {
        this.report(error);
        pause = RETRY_EVERY_MS;
      }
    }
  }

  /** Takes or renews the lease, unless another replica holds it. */
  private async claim(): Promise<void> {
    const { client, identity } = this.options;
    if (this.seen?.lease.spec?.holderIdentity === identity) {
      try {
        await this.write(this.seen.lease);
        return;
      } catch (error) {
        if (!hasStatus(error, 404, 409)) throw error;
      }
    }
    const lease = await client.find(leases, this.options, call);
    if (lease) this.observe(lease);
    if (!this.isHeldByAnother()) await this.write(lease);
    else if (this.isLeading()) this.lose('another replica holds the lease');
  }

  private async write(lease: Lease | undefined): Promise<void> {
    const { client, identity, namespace, name } = this.options;
    const spec = claimed(lease?.spec, identity, LEASE_SECONDS, new Date());
    const sentAt = performance.now();
    this.observe(
      await (lease
        ? client.replace(leases, { ...lease, spec }, call)
        : client.create(leases, { metadata: { namespace, name }, spec }, call)),
    );
    this.lastProblem = undefined;
    if (this.renewing && !this.isLeading()) return;
    this.leadsUntil = sentAt + RENEW_DEADLINE_MS;
    if (!this.isLeading()) return;
    clearTimeout(this.deadline);
    const reason = `the lease was not renewed within ${RENEW_DEADLINE_MS / 1000} s`;
    this.deadline = setTimeout(() => this.lose(reason), this.leadsUntil - performance.now());
  }

  private observe(lease: Lease): void {
    const before = this.seen?.lease;
    if (before?.metadata.resourceVersion === lease.metadata.resourceVersion) return;
    this.seen = { lease, since: performance.now() };
    const leader = lease.spec?.holderIdentity;
    if (this.isHeldByAnother() && leader !== before?.spec?.holderIdentity)
      this.options.log.info('standing by', { leader });
  }

  /** A Lease that has been deleted counts as last seen: its holder does not know yet. */
  private isHeldByAnother(): boolean {
    if (!this.seen) return false;
    const { holderIdentity, leaseDurationSeconds = LEASE_SECONDS } = this.seen.lease.spec ?? {};
    if (!holderIdentity || holderIdentity === this.options.identity) return false;
    return performance.now() < this.seen.since + leaseDurationSeconds * 1000;
  }

  private lose(reason: string): void {
    this.end();
    this.options.log.error(`no longer leading: ${reason}`);
    this.markLost();
  }

  private end(): void {
    clearTimeout(this.deadline);
    this.ended.abort();
  }

  private report(error: unknown): void {
    const problem = messageOf(error);
    // A conflict is another replica winning the race.
    if (hasStatus(error, 409) || problem === this.lastProblem) return;
    this.lastProblem = problem;
    this.options.log.warn(`cannot use Lease ${this.options.namespace}/${this.options.name}: ${problem}`);
  }
}

type LeaseRecord = NonNullable<Lease['spec']>;

/** The API server wants exactly six fractional digits. */
function microTime(time: Date): string {
  return time.toISOString().replace('Z', '000Z');
}

/** The record with which `identity` takes the lease, or renews it. */
export function claimed(record: LeaseRecord | undefined, identity: string, seconds: number, now: Date): LeaseRecord {
  const renewal = { holderIdentity: identity, leaseDurationSeconds: seconds, renewTime: microTime(now) };
  if (record?.holderIdentity === identity) return { ...record, ...renewal };
  return { ...renewal, acquireTime: renewal.renewTime, leaseTransitions: (record?.leaseTransitions ?? -1) + 1 };
}

/** The record of a lease that anyone may take at once. */
export function released(record: LeaseRecord, now: Date): LeaseRecord {
  return { ...record, holderIdentity: '', leaseDurationSeconds: 1, renewTime: microTime(now) };
}
