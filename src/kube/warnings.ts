import QuickLRU from 'quick-lru';
import type { KubeEvent } from './objects.js';
import type { Sink } from './reflector.js';

const LONGEST_MESSAGE = 2048;
const UNMATCHED_KEPT = 256;

/**
 * The latest Warning Event of each object of ours. Quota refusals and mount failures show nowhere else, and Events
 * carry none of our labels, so all of the cluster's pass through here.
 */
export class Warnings {
  private readonly latest = new Map<string, KubeEvent>();
  /** An Event can arrive before its object does. */
  private readonly unmatched = new QuickLRU<string, KubeEvent>({ maxSize: UNMATCHED_KEPT });

  constructor(
    private readonly isOurs: (event: KubeEvent) => boolean,
    private readonly onWarning: (event: KubeEvent) => void,
  ) {}

  of(uid: string): KubeEvent | undefined {
    return this.latest.get(uid);
  }

  adopt(uid: string): void {
    const early = this.unmatched.peek(uid);
    if (early && !this.latest.has(uid)) this.latest.set(uid, early);
  }

  /** Replaces an object's Warning with what it led to, if anything. */
  replace(uid: string, event: KubeEvent | undefined): void {
    if (event && this.isOurs(event)) this.latest.set(uid, trim(event));
    else this.forget(uid);
  }

  forget(uid: string): void {
    this.latest.delete(uid);
  }

  /** For one watch. An Event that expires is kept, since the Job controller repeats its own only rarely. */
  sink(onListed: () => void): Sink<KubeEvent> {
    const ignore = (): void => undefined;
    const put = (event: KubeEvent): void => this.put(trim(event));
    const finish = (listed: KubeEvent[]): void => {
      for (const event of listed) this.put(event);
      onListed();
    };
    return { trim, put, relist: () => finish, remove: ignore, advance: ignore };
  }

  private put(event: KubeEvent): void {
    const { uid = '' } = event.involvedObject;
    const ours = this.isOurs(event);
    const kept = ours ? this.latest : this.unmatched;
    const known = kept.get(uid);
    if (known && !isStopEvent(event) && (seenAt(known) > seenAt(event) || isStopEvent(known))) return;
    kept.set(uid, event);
    if (ours) this.onWarning(event);
  }
}

/** Such an Event can be the only record of why a pod ended, so no later Warning replaces it. */
export function isStopEvent(event: KubeEvent | undefined): event is KubeEvent & { reason: 'Evicted' | 'Killing' } {
  return event?.reason === 'Evicted' || event?.reason === 'Killing';
}

function trim(event: KubeEvent): KubeEvent {
  const { involvedObject, reason, type, count, lastTimestamp, eventTime, series } = event;
  const { name, namespace, uid, resourceVersion, creationTimestamp } = event.metadata;
  const metadata = { name, namespace, uid, resourceVersion, creationTimestamp };
  const message = event.message?.slice(0, LONGEST_MESSAGE);
  return { metadata, involvedObject, reason, message, type, count, lastTimestamp, eventTime, series };
}

function seenAt({ series, lastTimestamp, eventTime, metadata }: KubeEvent): number {
  return Date.parse(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp);
}
