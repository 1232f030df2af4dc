interface Batch<T> {
  /** Undefined once it is being sent. */
  items?: T[];
  sent: Promise<void>;
}

/** Sends one batch at a time for each key. What is added meanwhile goes in the next, and shares its result. */
export class Batches<T> {
  private readonly latest = new Map<string, Batch<T>>();

  /** A batch is sent by the `send` of its first item. */
  add(key: string, item: T, send: (items: T[]) => Promise<void>): Promise<void> {
    const previous = this.latest.get(key);
    if (previous?.items) {
      previous.items.push(item);
      return previous.sent;
    }
    const items = [item];
    const sendInTurn = async (): Promise<void> => {
      await Promise.allSettled([previous?.sent]);
      batch.items = undefined;
      try {
        await send(items);
      } finally {
        if (this.latest.get(key) === batch) this.latest.delete(key);
      }
    };
    const batch: Batch<T> = { items, sent: sendInTurn() };
    this.latest.set(key, batch);
    return batch.sent;
  }
}
