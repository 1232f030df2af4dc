import type { EnvVar } from '../kube/objects.js';

// Kubernetes expands `$(VAR)` from the variables listed earlier, and of two with one name the later wins.

interface Entry<T> {
  variable: T;
  /** Its place in the base followed by the overrides. */
  index: number;
  isOverride: boolean;
  references: string[];
}

/** All the entries of each name, in the order written. */
type Definitions<T> = Map<string, Entry<T>[]>;

/** The names that Kubernetes would look up for this value. `$$` is an escaped dollar sign. */
export function referencesOf({ value }: EnvVar): string[] {
  // A podTemplate is checked only later, by the API server.
  if (typeof value !== 'string') return [];
  // Without the cut, each `$(` that is never closed would be searched to the end.
  const closed = value.slice(0, value.lastIndexOf(')') + 1);
  return Array.from(closed.matchAll(/\$(?:\$|\(([^)]*)\))/g), ([, name]) => name).filter((name) => name !== undefined);
}

/**
 * Merges by name, and `overrides` win. Each variable goes after those that it refers to, in either list, and so sees
 * the winning values. Variables that refer to themselves or to each other stay in the order written, with the
 * overridden values that they build on.
 */
export function mergeEnv<T extends EnvVar>(base: T[] = [], overrides: T[] = []): T[] {
  const definitions: Definitions<T> = new Map();
  [...base, ...overrides].forEach((variable, index) => {
    const entries = definitions.get(variable.name) ?? [];
    entries.push({ variable, index, isOverride: index >= base.length, references: referencesOf(variable) });
    definitions.set(variable.name, entries);
  });
  const all = [...definitions.values()];
  let groups = groupNames(definitions, all.flatMap(withoutUnused));
  // A cycle brings overridden values back into use, and those have references too.
  if (groups.length < definitions.size) groups = groupNames(definitions, all.flat());
  return groups
    .map((names) => names.flatMap((name) => definitions.get(name) ?? []).sort((a, b) => a.index - b.index))
    .flatMap(withoutUnused)
    .map(({ variable }) => variable);
}

/** The names in the order that these entries' references need. The names of a cycle share a group. */
function groupNames<T extends EnvVar>(definitions: Definitions<T>, entries: Entry<T>[]): string[][] {
  const needs = new Map(Array.from(definitions.keys(), (name) => [name, new Set<string>()]));
  const firstOverrides = new Map(Array.from(definitions, ([name, all]) => [name, all.find((each) => each.isOverride)]));
  for (const { variable, index, isOverride, references } of entries) {
    for (const name of references) {
      const [first, last] = [definitions.get(name)?.[0], definitions.get(name)?.at(-1)];
      if (!first || !last) continue;
      const replacesBase = isOverride && !first.isOverride && (firstOverrides.get(name)?.index ?? 0) > index;
      // Within one list the order is the writer's own, and a later value stays out of sight.
      const staysLater = last.index > index && last.isOverride === isOverride && !replacesBase;
      if (staysLater) needs.get(name)?.add(variable.name);
      if (!staysLater || first.index < index) needs.get(variable.name)?.add(name);
    }
  }
  return inDependencyOrder(needs);
}

/** Drops the overridden entries that none of the others expands. One may name a Secret that does not exist. */
function withoutUnused<T extends EnvVar>(entries: Entry<T>[]): Entry<T>[] {
  const wanted = new Set(entries.map(({ variable }) => variable.name));
  const kept: Entry<T>[] = [];
  for (const entry of entries.toReversed()) {
    if (!wanted.delete(entry.variable.name)) continue;
    kept.push(entry);
    for (const name of entry.references) wanted.add(name);
  }
  return kept.reverse();
}

type Graph = ReadonlyMap<string, ReadonlySet<string>>;

/**
 * The keys of `needs` in their own order, except that each is moved back behind all that it needs. Keys that need each
 * other, however indirectly, come as one group. This is Kosaraju's algorithm, so the time is about linear.
 */
function inDependencyOrder(needs: Graph): string[][] {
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
