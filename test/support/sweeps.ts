import { shellRun } from '../harness/builders.js';
import { ENDINGS } from '../harness/invariants.js';
import type { Namespace } from '../harness/namespace.js';

export const DIGEST = `sha256:${'a'.repeat(64)}`;

/** A sweep of a shell script, which gets its values as variables. */
export const shellSweep = (name: string, script: string, spec: any, metadata: object = {}): any => ({
  apiVersion: 'projectrun.dev/v1alpha1',
  kind: 'RunSweep',
  metadata: { name, ...metadata },
  spec: { passAs: 'env', ...spec, run: shellRun(name, script, spec.run).spec },
});

export const sweepLabel = (name: string) => ({ 'projectrun.dev/sweep': name });

export const parametersOf = (run: any) => JSON.parse(run.metadata.annotations['projectrun.dev/parameters']);

/** Waits for a part of status, and fails at once if the sweep ends without it. */
export function waitForSweep(ns: Namespace, name: string, check: (status: any) => unknown, timeout?: number) {
  const holds = ({ status }: any) => {
    if (check(status)) return true;
    if (!ENDINGS.includes(status.phase)) return false;
    throw new Error(`Sweep ${name} ended without ${String(check)}: ${JSON.stringify(status, null, 1)}`);
  };
  return ns.waitFor('RunSweep', name, holds, { timeout }).then(({ status }) => status);
}

export const sweepEnding = (ns: Namespace, name: string, timeout?: number) =>
  waitForSweep(ns, name, ({ phase }) => ENDINGS.includes(phase), timeout);
