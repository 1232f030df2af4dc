import type { Lease } from './objects.js';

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
