import { hasEnded, projectRuns, sweptParametersOf, type ProjectRun, type RunSweep } from '../../api/kinds.js';
import { withNeeds, type NeedRef, type Needed } from '../../kinds/run/needs.js';
import { effectiveSpec } from '../../kinds/run/spec.js';
import { runSpecOf } from '../../kinds/sweep/spec.js';
import type { Cache } from '../../kube/cache.js';
import { isOwnedBy } from '../../kube/objects.js';
import { parametersOf } from '../project/project.js';

/** All that can be taken from a run or a sweep that has ended, under names such as `outputs.path`. */
export function valuesOf({ kind }: NeedRef, needed: Needed, cache: Cache): Map<string, string> {
  const values = kind === 'RunSweep' ? ofSweep(needed as RunSweep, cache) : ofRun(needed);
  const entries = Object.entries<string | undefined>({ ...values, phase: needed.status?.phase });
  return new Map(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
}

type Values = Record<string, string | undefined>;

function ofRun(run: ProjectRun): Values {
  const { status = {} } = run;
  const spec = withNeeds(effectiveSpec(run), status);
  const metrics = Object.entries(status.metrics ?? {}).map(([name, { last, nonFinite }]): [string, string] => [
    name,
    String(last ?? nonFinite),
  ]);
  // A run that ended while it waited has only stand-ins for some of them.
  const hasParameters = (status.needs?.length ?? 0) === (spec.needs?.length ?? 0);
  return {
    ...under('outputs', status.outputs),
    ...under('metrics', Object.fromEntries(metrics)),
    ...under('parameters', hasParameters ? { ...parametersOf({ spec, status }), ...sweptParametersOf(run) } : {}),
    'tracking.runId': status.tracking?.runId,
    'source.commit': status.source?.commit,
  };
}

/** Those of its best run. If that run was deleted, the sweep still has most of them. */
function ofSweep(sweep: RunSweep, cache: Cache): Values {
  const { metadata, spec, status: { best, pinned } = {} } = sweep;
  const commit = { 'source.commit': pinned?.source?.commit };
  if (!best) return commit;
  const run = cache.get(projectRuns, { namespace: metadata.namespace, name: best.name });
  if (run && isOwnedBy(run, metadata.uid) && hasEnded(run.status?.phase)) return ofRun(run);
  const { metric = '', use } = spec.objective ?? {};
  const status = { needs: pinned?.needs, source: pinned?.source };
  return {
    ...under('outputs', best.outputs),
    ...under('metrics', use === 'best' ? {} : { [metric]: String(best.value) }),
    ...under('parameters', {
      ...parametersOf({ spec: withNeeds(runSpecOf(sweep), status), status }),
      ...best.parameters,
    }),
    'tracking.runId': best.runId,
    ...commit,
  };
}

function under(prefix: string, values: Record<string, string> = {}): Values {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`${prefix}.${name}`, value]));
}
