// The library's `toJS` searches the whole document for each alias, and its limit counts aliases, not what they expand
// to: it refuses a hundred harmless ones, and passes a billion empty lists.
import { isAlias, isMap, isScalar, type Pair, type ParsedNode } from 'yaml';
import { maxCharacters, maxDepth, maxValues, overLimit, tooDeep } from './limits.js';
import { listNames } from './names.js';
import { type PythonValue, Unprintable } from './python.js';
import { notYaml } from './yaml-syntax.js';

type Mapping = Map<PythonValue, PythonValue>;

interface Anchored {
  value: PythonValue;
  values: number;
  characters: number;
}

/** The value of a document. Throws `InvalidSpec` unless it is within the limits with every alias written out. */
export function valueOf(root: ParsedNode | null): PythonValue {
  /** An anchor has no value while that is still being read. */
  const anchors = new Map<string, { read?: Anchored }>();
  const depths = new Map<PythonValue, number>();
  const total = { values: 0, characters: 0 };

  function count(values: number, characters: number): void {
    const advice = 'use fewer aliases of large values';
    total.values += values;
    total.characters += characters;
    if (total.values > maxValues) throw overLimit(maxValues, 'values, with its aliases expanded', advice);
    if (total.characters > maxCharacters)
      throw overLimit(maxCharacters, 'characters, with its aliases expanded', advice);
  }

  function read(node: ParsedNode | null): PythonValue {
    if (node === null) return null;
    if (isAlias(node)) return readAlias(node.source);
    const anchor: { read?: Anchored } = {};
    if (node.anchor) anchors.set(node.anchor, anchor);
    const before = { ...total };
    count(1, isScalar(node) ? node.source.length : 0);
    let value: PythonValue;
    if (isScalar(node)) value = typeof node.value === 'symbol' ? node.source : (node.value as PythonValue);
    else value = nested(isMap(node) ? readMapping(node.items) : node.items.map(read));
    const [, exotic] = /^tag:yaml\.org,2002:(binary|set|omap|pairs)$/.exec(node.tag ?? '') ?? [];
    if (exotic) value = new Unprintable(`!!${exotic}`);
    anchor.read = { value, values: total.values - before.values, characters: total.characters - before.characters };
    return value;
  }

  function readAlias(name: string): PythonValue {
    const anchor = anchors.get(name);
    if (!anchor) throw notYaml(`the alias ${listNames([name])} has no anchor before it`);
    if (!anchor.read) throw notYaml('an alias refers to the value that holds it');
    count(anchor.read.values, anchor.read.characters);
    return anchor.read.value;
  }

  /** As in PyYAML: a mapping's own keys win over merged ones, and in a list of merges the first wins. */
  function readMapping(pairs: Pair<ParsedNode, ParsedNode | null>[]): Mapping {
    const merged: PythonValue[][] = [];
    const own: Mapping = new Map();
    for (const { key, value } of pairs) {
      if (isScalar(key) && typeof key.value === 'symbol') merged.push([read(value)].flat().reverse());
      else own.set(read(key), read(value));
    }
    if (merged.length === 0) return own;
    const all: Mapping = new Map();
    for (const source of [...merged.flat(), own]) {
      if (!(source instanceof Map)) throw notYaml('"<<" merges only a mapping, or a list of them');
      for (const [key, value] of source) all.set(key, value);
    }
    return all;
  }

  function nested(collection: Mapping | PythonValue[]): PythonValue {
    const items = Array.isArray(collection) ? collection : [...collection.keys(), ...collection.values()];
    const depth = 1 + items.reduce<number>((most, item) => Math.max(most, depths.get(item) ?? 0), 0);
    if (depth > maxDepth) throw tooDeep();
    depths.set(collection, depth);
    return collection;
  }

  return read(root);
}
