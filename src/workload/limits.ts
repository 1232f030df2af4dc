import type { Cache, Change, Watch } from '../kube/cache.js';
import {
  sameJson,
  type Container,
  type KubeObject,
  type LimitRange,
  type Metadata,
  type Quota,
} from '../kube/objects.js';
import { limitRanges, quotas } from '../kube/resources.js';
import { amountOf, bytesAsQuantity } from './resources.js';

// A LimitRange or a quota can refuse a helper's usual resources, though it lets the user's own container in.

const namespaceKey = (namespace: string): string => `namespace:${namespace}`;
const byNamespace = ({ metadata }: KubeObject): string[] => [namespaceKey(metadata.namespace)];
const bare = (metadata: Metadata): Metadata => ({
  ...metadata,
  labels: undefined,
  annotations: undefined,
  ownerReferences: undefined,
});

const limitRangeWatch: Watch<LimitRange> = {
  resource: limitRanges,
  trim: ({ metadata, spec }) => ({ metadata: bare(metadata), spec }),
  index: byNamespace,
};
const quotaWatch: Watch<Quota> = {
  resource: quotas,
  trim: ({ metadata, spec, status }) => ({
    metadata: bare(metadata),
    spec: { hard: spec?.hard },
    status: { used: status?.used },
  }),
  index: byNamespace,
};
export const limitWatches: Watch[] = [limitRangeWatch, quotaWatch];

export interface NamespaceLimits {
  ranges: readonly LimitRange[];
  quotas: readonly Quota[];
}

export function limitsOf(namespace: string, cache: Cache): NamespaceLimits {
  const key = namespaceKey(namespace);
  return { ranges: cache.ownedBy(limitRanges, key), quotas: cache.ownedBy(quotas, key) };
}

/** Whether a change is one of what a namespace allows, and not only of what is in use. */
export function changesLimits({ resource, object, before, gone }: Change): boolean {
  if (resource !== limitRanges && resource !== quotas) return false;
  return gone || !sameJson((object as Quota).spec, before?.spec);
}

type Side = 'requests' | 'limits';
type Amounts = NonNullable<Container['resources']>;

/** How a helper's container is sized. */
export interface Sizing {
  /** What it has by default. Any other amount is the user's, and stays. */
  usual: Amounts;
  /** Its limits where the namespace demands some. */
  generous: Record<string, string>;
  /** The most that it may take of a quota of which `used` is in use. */
  share: (hard: number, used: number, side: Side, name: string) => number;
}

/** For a helper that ends before the run's pods start. It takes what is free, or what the run will need in any case. */
export function beforeRun(main: Container, { ranges }: NamespaceLimits): Sizing['share'] {
  return (hard, used, side, name) => {
    const { requests, limits } = main.resources ?? {};
    const bounds = boundsOf(name, ranges);
    const own = side === 'limits' ? limits?.[name] : (requests?.[name] ?? limits?.[name]);
    const ofRun = own === undefined ? bounds.defaults[side] : amountOf(own);
    return Math.min(hard, ofRun === undefined ? hard : Math.max(hard - used, ofRun));
  };
}

/** Changes a container's resources as little as it takes for the namespace to admit it. */
export function fitResources(container: Container, sizing: Sizing, namespace: NamespaceLimits): void {
  if (namespace.ranges.length === 0 && namespace.quotas.length === 0) return;
  for (const name of ['cpu', 'memory', 'ephemeral-storage']) {
    const given = container.resources ?? {};
    for (const [side, amount] of Object.entries(fitted(name, given, sizing, namespace)) as [
      Side,
      number | undefined,
    ][]) {
      const before = given[side]?.[name];
      if (amount === undefined || (before !== undefined && amountOf(before) === amount)) continue;
      const text = name === 'cpu' ? `${Math.round(amount * 1000)}m` : bytesAsQuantity(amount);
      container.resources = { ...container.resources, [side]: { ...container.resources?.[side], [name]: text } };
    }
  }
}

function fitted(
  name: string,
  given: Amounts,
  sizing: Sizing,
  namespace: NamespaceLimits,
): Partial<Record<Side, number>> {
  const bounds = boundsOf(name, namespace.ranges);
  const [requests, limits] = (['requests', 'limits'] as const).map((side) =>
    sideOf(side, name, given, sizing, namespace),
  ) as [SideState, SideState];
  const unit = name === 'cpu' ? 0.001 : 1;
  const limit = limitFor(requests, limits, bounds, amountOf(sizing.generous[name] ?? 0));
  const limitBeside = (request: number): number | undefined =>
    limit && !limits.isUsers ? Math.min(limit, floorTo(unit, request * bounds.ratio)) : limit;
  if (requests.isUsers) return { limits: limitBeside(requests.amount ?? 0) };

  const needsRequest = !limits.isUsers && (limit !== undefined || bounds.min > 0);
  const usual = requests.amount ?? (needsRequest ? (bounds.defaults.requests ?? unit) : undefined);
  if (usual === undefined) return { limits: limit };
  const least = ceilTo(unit, (limit ?? 0) / bounds.ratio);
  const request = within(bounds, Math.max(usual, least), Math.min(limit ?? Infinity, requests.room));
  return { requests: request, limits: limitBeside(request) };
}

/** The limit, before its ratio to the request is looked at. Undefined where the container can go without. */
function limitFor(requests: SideState, limits: SideState, bounds: Bounds, generous: number): number | undefined {
  if (limits.isUsers) return limits.amount;
  const wanted = requests.amount ?? 0;
  const byDefault = bounds.defaults.limits;
  const needsLimit = limits.isDemanded || bounds.demandsLimit || byDefault !== undefined;
  const usual = byDefault !== undefined && byDefault >= wanted ? byDefault : Math.max(generous, wanted);
  const limit = limits.amount ?? (needsLimit ? usual : undefined);
  return limit === undefined ? undefined : within(bounds, Math.max(limit, requests.isUsers ? wanted : 0), limits.room);
}

const within = ({ min, max }: Bounds, amount: number, most: number): number =>
  Math.max(min, Math.min(amount, max, most));
const floorTo = (unit: number, amount: number): number => Math.floor(amount / unit + 1e-6) * unit;
const ceilTo = (unit: number, amount: number): number => Math.ceil(amount / unit - 1e-6) * unit;

interface SideState {
  amount?: number;
  isUsers: boolean;
  /** Whether a quota refuses a container that leaves it out. */
  isDemanded: boolean;
  room: number;
}

function sideOf(
  side: Side,
  name: string,
  given: Amounts,
  { usual, share }: Sizing,
  namespace: NamespaceLimits,
): SideState {
  const value = given[side]?.[name];
  const keys = side === 'limits' ? [`limits.${name}`] : [`requests.${name}`, name];
  const rooms = namespace.quotas.flatMap(({ spec, status }) =>
    keys.flatMap((key) => {
      const hard = spec?.hard?.[key];
      return hard === undefined ? [] : share(amountOf(hard), amountOf(status?.used?.[key] ?? 0), side, name);
    }),
  );
  return {
    amount: value === undefined ? undefined : amountOf(value),
    isUsers: value !== undefined && value !== usual[side]?.[name],
    isDemanded: rooms.length > 0 && name !== 'ephemeral-storage',
    // A quota of nothing is meant for pods of some scope, such as a priority class, or for none at all.
    room: Math.min(...rooms.filter((room) => room > 0)),
  };
}

interface Bounds {
  min: number;
  max: number;
  ratio: number;
  demandsLimit: boolean;
  defaults: Partial<Record<Side, number>>;
}

/** A helper's pod is as large as its largest container, so a pod's bounds count as a container's. */
function boundsOf(name: string, ranges: readonly LimitRange[]): Bounds {
  const items = ranges
    .flatMap(({ spec }) => spec?.limits ?? [])
    .filter(({ type }) => type === 'Container' || type === 'Pod');
  const all = (field: 'min' | 'max' | 'maxLimitRequestRatio' | 'default' | 'defaultRequest'): number[] =>
    items
      .flatMap((item) => (item as Partial<Record<typeof field, Record<string, string>>>)[field]?.[name] ?? [])
      .map(amountOf);
  return {
    min: Math.max(0, ...all('min')),
    max: Math.min(...all('max')),
    ratio: Math.min(...all('maxLimitRequestRatio')),
    demandsLimit: all('max').length + all('maxLimitRequestRatio').length > 0,
    defaults: { limits: all('default')[0], requests: all('defaultRequest')[0] },
  };
}
