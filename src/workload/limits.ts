import type { Cache, Change, Watch } from '../kube/cache.js';
import {
  sameJson,
  type Container,
  type KubeObject,
  type LimitRange,
  type Metadata,
  type PodSpec,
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
    spec: { hard: spec?.hard, scopes: spec?.scopes, scopeSelector: spec?.scopeSelector },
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

/** Whether a quota counts CPU or memory, and so may have no room for one more pod. */
export function countsCompute({ spec }: Quota): boolean {
  return Object.keys(spec?.hard ?? {}).some((key) => /^(requests\.|limits\.)?(cpu|memory)$/.test(key));
}

/** Whether a quota's scopes take in a helper's pod. */
function covers({ spec }: Quota, { activeDeadlineSeconds, priorityClassName }: PodSpec): boolean {
  const holds: Record<string, boolean> = {
    Terminating: activeDeadlineSeconds !== undefined,
    NotTerminating: activeDeadlineSeconds === undefined,
    NotBestEffort: true,
    PriorityClass: priorityClassName !== undefined,
  };
  const isMatched = spec?.scopeSelector?.matchExpressions?.every(({ scopeName, operator, values }) => {
    const isMet = values?.length ? values.includes(priorityClassName ?? '') : holds[scopeName] === true;
    return isMet === (operator === 'In' || operator === 'Exists');
  });
  return isMatched !== false && (spec?.scopes ?? []).every((scope) => holds[scope]);
}

/** Whether a change is one of what a namespace allows, and not only of what is in use. */
export function changesLimits({ resource, object, before, gone }: Change): boolean {
  if (resource !== limitRanges && resource !== quotas) return false;
  const specOf = (each: unknown): unknown => (each as Quota | undefined)?.spec;
  return gone || !sameJson(specOf(object), specOf(before));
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

/** For a helper that ends before the run's pods start. It takes what is free, unless the run itself must wait for more. */
export function beforeRun(main: Container, { ranges }: NamespaceLimits): Sizing['share'] {
  return (hard, used, side, name) => {
    const { requests, limits } = main.resources ?? {};
    const bounds = boundsOf(name, ranges);
    const own = side === 'limits' ? limits?.[name] : (requests?.[name] ?? limits?.[name]);
    const ofRun = own === undefined ? bounds.defaults[side] : amountOf(own);
    if (ofRun === undefined) return hard;
    return ofRun <= hard - used ? hard - used : Math.min(hard, Math.max(ofRun, hard / 4));
  };
}

/** Changes a container's resources as little as it takes for the namespace to admit it. */
export function fitResources(container: Container, pod: PodSpec, sizing: Sizing, all: NamespaceLimits): void {
  const namespace = { ...all, quotas: all.quotas.filter((quota) => covers(quota, pod)) };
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

/** What a helper requests of the disk where it must request some. */
const USUAL_STORAGE = 2 ** 27;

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
    limit && !limits.isUsers && bounds.ratio < Infinity
      ? Math.min(limit, floorTo(unit, request * bounds.ratio))
      : limit;
  if (requests.isUsers) return { limits: limitBeside(requests.amount ?? 0) };

  const needsRequest = !limits.isUsers && (limit !== undefined || bounds.min > 0);
  const usual =
    requests.amount ?? (needsRequest ? Math.min(bounds.defaults.requests ?? unit, USUAL_STORAGE) : undefined);
  if (usual === undefined) return { limits: limit };
  const byRatio = ceilTo(unit, (limit ?? 0) / bounds.ratio);
  // Less CPU only slows a helper, and it must fit on small nodes.
  const least = name === 'cpu' && !limits.isUsers ? Math.min(byRatio, 0.5) : byRatio;
  const request = within(bounds, Math.max(usual, least), Math.min(limit ?? Infinity, requests.room));
  return { requests: request, limits: limitBeside(request) };
}

/** The limit, before its ratio to the request is looked at. Undefined where the container can go without. */
function limitFor(requests: SideState, limits: SideState, bounds: Bounds, generous: number): number | undefined {
  if (limits.isUsers) return limits.amount;
  const wanted = requests.amount ?? 0;
  const byDefault = bounds.defaults.limits;
  const needsLimit = limits.isDemanded || bounds.demandsLimit || byDefault !== undefined;
  // A LimitRange's maximum is its default too, and so large a limit would fill a quota or, by a ratio, a node.
  const isFree = limits.room === Infinity && bounds.ratio === Infinity;
  const own = Math.max(generous, wanted);
  const usual = byDefault === undefined || byDefault < wanted ? own : Math.min(byDefault, isFree ? Infinity : own);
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
    // No amount fits a quota of nothing, and a limit of zero would mean none.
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
