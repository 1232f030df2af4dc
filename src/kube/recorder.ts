import PQueue from 'p-queue';
import type { KubeClient } from './client.js';
import { messageOf } from './errors.js';
import type { Log } from './log.js';
import type { Manifest } from './objects.js';
import { events } from './resources.js';

const AT_A_TIME = 2;
const LONGEST_BACKLOG = 10_000;

/** Writes Events in the background, and yields to other writes. As everywhere in Kubernetes, one may be lost. */
export class Recorder {
  private readonly queue = new PQueue({ concurrency: AT_A_TIME });

  constructor(
    private readonly client: KubeClient,
    private readonly log: Log,
  ) {}

  record(event: Manifest): void {
    if (this.queue.size >= LONGEST_BACKLOG) return;
    const { namespace, name } = event.metadata;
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
