type Graph = ReadonlyMap<string, ReadonlySet<string>>;

/**
 * The keys of `needs` in their own order, except that each is moved back behind all that it needs. Keys that need each
 * other, however indirectly, come as one group. This is Kosaraju's algorithm, so the time is about linear.
 */
export function inDependencyOrder(needs: Graph): string[][] {
  const neededBy = new Map(Array.from(needs.keys(), (key) => [key, new Set<string>()]));
  for (const [key, needed] of needs) for (const other of needed) neededBy.get(other)?.add(key);
  const [seen, grouped] = [new Set<string>(), new Set<string>()];
  const starts = [...needs.keys()].flatMap((key) => walk(neededBy, key, seen)).reverse();
  const groups = starts.map((key) => walk(needs, key, grouped)).filter((group) => group.length > 0);

  const places = new Map(Array.from(needs.keys(), (key, index) => [key, index]));
  const placed = groups.map((group) => {
    const earliest = group.flatMap((key) => [key, ...(needs.get(key) ?? [])]).map((key) => places.get(key) ?? 0);
    const place = earliest.reduce((a, b) => Math.max(a, b));
    for (const key of group) places.set(key, place);
    return { group, place };
  });
  return placed.sort((a, b) => a.place - b.place).map(({ group }) => group);
}

/** The unseen keys within reach of `start`, each after those that it leads to. A long chain would overflow recursion. */
function walk(graph: Graph, start: string, seen: Set<string>): string[] {
  const finished: string[] = [];
  const path: { key: string; rest: Iterator<string, undefined> }[] = [];
  const enter = (key: string): void => {
    if (!seen.has(key)) path.push({ key, rest: (graph.get(key) ?? []).values() });
    seen.add(key);
  };
  enter(start);
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const { done, value } = top.rest.next();
    if (done) {
      finished.push(top.key);
      path.pop();
    } else enter(value);
  }
  return finished;
}
