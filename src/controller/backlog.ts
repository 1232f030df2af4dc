/** `resumed` is for work that is under way, which goes before `fresh` work. */
export type Lane = 'urgent' | 'resumed' | 'fresh';

const LANES: Lane[] = ['urgent', 'resumed', 'fresh'];
const FRESH_FIRST: Lane[] = ['urgent', 'fresh', 'resumed'];
/** Work under way may never run out, so one turn in this many goes to fresh work. */
const FRESH_EVERY = 4;

type HasRoom = (group: string, lane: Lane) => boolean;
type Group = Record<Lane, Set<string>> & { turns: number };

/** Keys that wait for a turn. The groups rotate, so that no backlog, even of urgent keys, holds up another's. */
export class Backlog {
  /** Maps and sets keep their order of insertion. */
  private readonly groups = new Map<string, Group>();

  constructor(private readonly groupOf: (key: string) => string) {}

  /** Adds a key, or moves it to another lane. */
  add(key: string, lane: Lane): void {
    const group = this.groupOf(key);
    const lanes = this.groups.get(group) ?? { urgent: new Set(), resumed: new Set(), fresh: new Set(), turns: 0 };
    this.groups.set(group, lanes);
    for (const other of LANES) if (other !== lane) lanes[other].delete(key);
    lanes[lane].add(key);
  }

  canTake(hasRoom: HasRoom): boolean {
    return this.next(hasRoom) !== undefined;
  }

  /** The first key of the next group that has room for it. */
  take(hasRoom: HasRoom): string | undefined {
    const next = this.next(hasRoom);
    if (!next) return undefined;
    const { group, lanes, lane } = next;
    const [key = ''] = lanes[lane];
    lanes[lane].delete(key);
    lanes.turns++;
    this.groups.delete(group);
    if (LANES.some((each) => lanes[each].size > 0)) this.groups.set(group, lanes);
    return key;
  }

  private next(hasRoom: HasRoom): { group: string; lanes: Group; lane: Lane } | undefined {
    for (const [group, lanes] of this.groups) {
      const order = lanes.turns % FRESH_EVERY === FRESH_EVERY - 1 ? FRESH_FIRST : LANES;
      const lane = order.find((each) => lanes[each].size > 0);
      if (lane && hasRoom(group, lane)) return { group, lanes, lane };
    }
    return undefined;
  }
}
