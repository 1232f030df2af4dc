import type { ProjectRun } from '../../api/kinds.js';
import type { RunSpec } from '../../api/run-spec.js';
import type { RunStatus } from '../../api/run-status.js';
import { metOf, unmetNeeds, withNeeds } from '../../kinds/run/needs.js';
import { effectiveSpec } from '../../kinds/run/spec.js';
import type { RunSettings } from '../run-flags.js';
import { needsFor, targetsGiven, targetsOf, withTargets } from './flag.js';

// What a run took from the needs that are met.

/** The spec with those values as its own, and only the needs that are not met. */
function withResults(spec: RunSpec, status?: RunStatus): RunSpec {
  if (!spec.needs) return spec;
  const needs = unmetNeeds({ spec, status });
  const met = spec.needs.filter((need) => metOf(need, status));
  return { ...withNeeds({ ...spec, needs: met }, status), needs: needs.length > 0 ? needs : undefined };
}

/** With its template, and the values that it has taken so far. */
export function knownSpec(run: Pick<ProjectRun, 'spec' | 'status'>): RunSpec {
  return withResults(effectiveSpec(run), run.status);
}

/** The run to copy. It depends no longer on the runs whose results it has, and no need overrides a flag. */
export function withEarlierResults(run: ProjectRun, flags: RunSettings): ProjectRun {
  if (!(run.spec.needs ?? flags.needs)) return run;
  const given = targetsGiven(flags);
  const spec = withResults(run.spec, run.status);
  const left = spec.needs?.map((need) => {
    const targets = targetsOf(need).filter(([target]) => !given.has(target));
    return { ...withTargets(need, targets), ...(flags.command && { parameters: undefined }) };
  });
  const needs = needsFor(flags) ?? left;
  const merged = run.status?.resolvedSpec;
  const resolvedSpec = merged && { ...withResults(merged, run.status), needs };
  return { ...run, spec: { ...spec, needs }, status: { ...run.status, resolvedSpec } };
}
