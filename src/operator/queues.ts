import { KeyedQueue, type QueueOptions } from '../controller/queue.js';
import { messageOf } from '../kube/errors.js';
import type { Log } from '../kube/log.js';
import type { Patience } from '../run/context.js';
import type { Metrics } from './metrics.js';

/** Every request to the API server has a time limit far below this, so work that takes longer is stuck in the operator itself. */
const WEDGED_MS = 10 * 60_000;

/** The operator's work queues, by name. */
export class Queues {
  private readonly byName = new Map<string, KeyedQueue>();
  private readonly isWaiting = new Map<string, Patience['isWaiting']>();

  constructor(
    private readonly log: Log,
    private readonly metrics: () => Metrics,
  ) {}

  create(name: string, { isWaiting, ...options }: QueueOptions & Patience): KeyedQueue {
    const queue = new KeyedQueue({
      onError: (key, error) => this.log.warn(`will try again: ${messageOf(error)}`, { queue: name, key }),
      onDone: ({ waitedSeconds, tookSeconds, failed }) => {
        this.metrics().queueDelay(name, waitedSeconds);
        this.metrics().reconciled(name, tookSeconds, failed);
      },
      ...options,
    });
    this.byName.set(name, queue);
    this.isWaiting.set(name, isWaiting);
    return queue;
  }

  depths(): Record<string, number> {
    return Object.fromEntries(Array.from(this.byName, ([name, queue]) => [name, queue.depth]));
  }

  whyWedged(): string | undefined {
    const slow = [...this.byName].filter(([, queue]) => queue.longestRunningMs > WEDGED_MS);
    const [name] = slow.find(([each]) => !this.isWaiting.get(each)?.()) ?? [];
    return name && `work on the ${name} queue has been stuck for over ${WEDGED_MS / 60_000} minutes`;
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.byName.values(), (queue) => queue.stop()));
  }
}
