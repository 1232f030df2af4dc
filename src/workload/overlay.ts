import { InvalidSpec } from '../api/values.js';
import { isMapping, type EnvVar, type Mapping } from '../kube/objects.js';
import { mergeEnv } from './env.js';

/** Lists whose items merge, and the field that tells which belong together. */
const mergeKeys = new Map([
  ['containers', 'name'],
  ['initContainers', 'name'],
  ['volumes', 'name'],
  ['imagePullSecrets', 'name'],
  ['env', 'name'],
  ['volumeMounts', 'mountPath'],
]);

/**
 * Lays a user's `podTemplate` over a pod template of ours, and changes neither. Mappings merge, and so do the lists
 * above; any other list replaces ours, and null removes a field. `field` is the user's path, for messages.
 */
export function overlay<T extends object>(base: T, podTemplate: Mapping | undefined, field: string): T {
  return mergeMappings(structuredClone(base) as Mapping, structuredClone(podTemplate ?? {}), field) as T;
}

function mergeMappings(base: Mapping, over: Mapping, path: string): Mapping {
  const merged = Object.entries(over).map(([key, value]) => [key, merge(key, base[key], value, `${path}.${key}`)]);
  return Object.fromEntries([...new Map([...Object.entries(base), ...(merged as [string, unknown][])])].filter(isSet));
}

function merge(key: string, base: unknown, over: unknown, path: string): unknown {
  if (over === null) return null;
  if (isMapping(base)) return mergeMappings(base, asMapping(over, path), path);
  const mergeKey = mergeKeys.get(key);
  if (mergeKey === undefined || !Array.isArray(base)) return over;
  if (!Array.isArray(over)) throw new InvalidSpec(`${path} must be a list`);
  const [ours, theirs] = [base as Mapping[], over.map((item, index) => asMapping(item, `${path}[${index}]`))];
  if (key === 'env') return mergeEnv(ours as EnvVar[], theirs as EnvVar[]);

  const merged = ours.map((item) => {
    const match = theirs.find((other) => other[mergeKey] === item[mergeKey]);
    if (!match) return item;
    // A volume has one source, and a mount one volume.
    return key.endsWith('ontainers') ? mergeMappings(item, match, `${path}[${theirs.indexOf(match)}]`) : match;
  });
  return [...merged, ...theirs.filter((other) => !ours.some((item) => item[mergeKey] === other[mergeKey]))];
}

function asMapping(value: unknown, path: string): Mapping {
  if (isMapping(value)) return value;
  throw new InvalidSpec(`${path} must be a mapping`);
}

function isSet([, value]: [string, unknown]): boolean {
  return value !== null;
}
