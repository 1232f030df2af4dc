/** `normal` is for work that is under way, and `low` for work that has not begun. */
export type Priority = 'urgent' | 'normal' | 'low';

const PRIORITIES: Priority[] = ['urgent', 'normal', 'low'];
const LOW_FIRST: Priority[] = ['urgent', 'low', 'normal'];
/** Work under way may never run out, so one key in this many is of low priority. */
const LOW_EVERY = 4;

type HasRoom = (group: string, priority: Priority) => boolean;
type Group = Record<Priority, Set<string>> & { taken: number };

/** Keys that wait to be worked on. The groups rotate, so that no backlog, even of urgent keys, holds up another's. */
export class Backlog {
  /** Maps and sets keep their order of insertion. */
  private readonly groups = new Map<string, Group>();

  constructor(private readonly groupOf: (key: string) => string) {}

  /** Adds a key, or moves it to another priority. */
  add(key: string, priority: Priority): void {
    const group = this.groupOf(key);
    const keys = this.groups.get(group) ?? { urgent: new Set(), normal: new Set(), low: new Set(), taken: 0 };
    this.groups.set(group, keys);
    for (const other of PRIORITIES) if (other !== priority) keys[other].delete(key);
    keys[priority].add(key);
  }

  canTake(hasRoom: HasRoom): boolean {
    return this.next(hasRoom) !== undefined;
  }

  /** The first key of the next group that has room for it. */
  take(hasRoom: HasRoom): string | undefined {
    const next = this.next(hasRoom);
    if (!next) return undefined;
    const { group, keys, priority } = next;
    const [key = ''] = keys[priority];
    keys[priority].delete(key);
    keys.taken++;
    this.groups.delete(group);
    if (PRIORITIES.some((each) => keys[each].size > 0)) this.groups.set(group, keys);
    return key;
  }

  private next(hasRoom: HasRoom): { group: string; keys: Group; priority: Priority } | undefined {
    for (const [group, keys] of this.groups) {
      const order = keys.taken % LOW_EVERY === LOW_EVERY - 1 ? LOW_FIRST : PRIORITIES;
      const priority = order.find((each) => keys[each].size > 0);
      if (priority && hasRoom(group, priority)) return { group, keys, priority };
    }
    return undefined;
  }
}
