import type { Resources } from '../api/fields.js';
import type { Container } from '../kube/objects.js';

/** What a container may use. A key is absent where its resources do not say. */
interface Hardware {
  cpus?: number;
  gpus?: number;
  bytes?: number;
}

export const GPU_RESOURCE = /\/(gpu|gpu\.shared|mig-.*)$/;

export function hardwareOf(resources: Resources | undefined): Hardware {
  const amounts = Object.entries({ ...resources?.requests, ...resources?.limits });
  const total = (names: RegExp): number | undefined => {
    const sum = amounts.reduce((sum, [name, amount]) => sum + (names.test(name) ? amountOf(amount) : 0), 0);
    return sum > 0 ? Math.ceil(sum) : undefined;
  };
  return { cpus: total(/^cpu$/), gpus: total(GPU_RESOURCE), bytes: total(/^memory$/) };
}

/** The client library's reader of quantities is not exported, and throws on `1.5Gi`. */
export function amountOf(amount: string | number): number {
  const [, digits = amount, prefix, binary] = /^(.*)([numkKMGTPE])(i?)$/.exec(String(amount).trim()) ?? [];
  if (prefix === undefined) return Number(digits);
  const power = 'num KMGTPE'.indexOf(prefix === 'k' ? 'K' : prefix) - 3;
  return power < 0 ? Number(digits) / 1000 ** -power : Number(digits) * (binary ? 1024 : 1000) ** power;
}

/** Bytes as a quantity, in the largest unit that is exact. */
export function bytesAsQuantity(bytes: number): string {
  const whole = Math.ceil(bytes);
  const unit = ['Ti', 'Gi', 'T', 'G', 'Mi', 'M', 'Ki', 'k'].find((each) => whole % amountOf(`1${each}`) === 0) ?? '';
  return `${whole / amountOf(`1${unit}`)}${unit}`;
}

/** Resources for an init container that change neither the size nor the quality of service of a pod with these. */
export function sameSize({ requests, limits }: Container['resources'] = {}): Container['resources'] {
  const pick = (amounts: typeof limits): typeof limits =>
    amounts &&
    Object.fromEntries(Object.entries(amounts).filter(([name]) => /^(cpu|memory|ephemeral-storage)$/.test(name)));
  return { requests: pick(requests), limits: pick(limits) };
}
