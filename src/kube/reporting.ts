import PQueue from 'p-queue';
import type { KubeClient } from './client.js';
import { messageOf } from './errors.js';
import { timestamp, type KubeObject } from './objects.js';
import { events, type Resource } from './resources.js';

type Write = (message: string, fields?: Record<string, unknown>) => void;

export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}

export interface EventText {
  /** A fixed name keeps an Event from being recorded twice. */
  name: string;
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

const AT_A_TIME = 2;
const LONGEST_BACKLOG = 10_000;

/** Writes Events in the background, and yields to other writes. As everywhere in Kubernetes, one may be lost. */
export class Recorder {
  private readonly queue = new PQueue({ concurrency: AT_A_TIME });

  constructor(
    private readonly client: KubeClient,
    private readonly log: Log,
    private readonly now: () => number,
  ) {}

  record({ apiVersion, kind }: Resource, { metadata }: KubeObject, { name, ...text }: EventText): void {
    if (this.queue.size >= LONGEST_BACKLOG) return;
    const { namespace, uid } = metadata;
    const now = timestamp(this.now());
    const event = {
      metadata: { namespace, name },
      involvedObject: { apiVersion, kind, namespace, name: metadata.name, uid },
      ...text,
      source: { component: 'projectrun-operator' },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    this.queue
      .add(() => this.client.create(events, event))
      .catch((error: unknown) =>
        this.log.warn(`cannot record an event: ${messageOf(error)}`, { namespace, event: name }),
      );
  }

  flush(): Promise<void> {
    return this.queue.onIdle();
  }
}
