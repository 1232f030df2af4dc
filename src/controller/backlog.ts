/** `resumed` is for work that is under way, which goes before the `fresh` work of its group. */
export type Lane = 'urgent' | 'resumed' | 'fresh';

/** Keys that wait for a turn: urgent ones first, then the groups in rotation, so that no backlog holds up another. */
export class Backlog {
  private readonly urgent = new Set<string>();
  /** Maps and sets keep their order of insertion. */
  private readonly groups = new Map<string, [resumed: Set<string>, fresh: Set<string>]>();

  constructor(private readonly groupOf: (key: string) => string) {}

  add(key: string, lane: Lane): void {
    if (lane === 'urgent') {
      this.delete(key);
      this.urgent.add(key);
      return;
    }
    const group = this.groupOf(key);
    const lanes = this.groups.get(group) ?? [new Set(), new Set()];
    this.groups.set(group, lanes);
    lanes[lane === 'resumed' ? 0 : 1].add(key);
  }

  /** The next key, passing over the groups that are full. */
  take(isFull: (group: string) => boolean): string | undefined {
    for (const key of this.urgent) {
      this.urgent.delete(key);
      return key;
    }
    for (const [group, lanes] of this.groups) {
      if (isFull(group)) continue;
      const [key = ''] = lanes[0].size > 0 ? lanes[0] : lanes[1];
      this.delete(key);
      if (this.groups.delete(group)) this.groups.set(group, lanes);
      return key;
    }
    return undefined;
  }

  private delete(key: string): void {
    const group = this.groupOf(key);
    const lanes = this.groups.get(group);
    if (!lanes) return;
    for (const lane of lanes) lane.delete(key);
    if (lanes.every((lane) => lane.size === 0)) this.groups.delete(group);
  }
}
