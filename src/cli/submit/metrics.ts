import { metricsSpec, type MetricsSpec } from '../../api/metrics.js';
import { CliError } from '../output.js';
import type { RunSettings } from '../run-flags.js';

const FLAGS: Record<string, string> = { names: '--metric', step: '--step', totalSteps: '--total-steps' };

/** A run's `metrics` replaces its template's whole, so what the flags do not give is carried over. */
export function metricsFor(
  { metric, step, totalSteps }: RunSettings,
  inherited?: MetricsSpec,
): MetricsSpec | undefined {
  if ((metric ?? step ?? totalSteps) === undefined) return undefined;
  const given = (metric ?? []).flatMap((names) => names.split(',')).map((name) => name.trim());
  const names = [...new Set([...(inherited?.names ?? []), ...given])];
  if (names.length === 0) throw new CliError('--step and --total-steps need a --metric');
  const { data, error } = metricsSpec.safeParse({
    names,
    step: step ?? inherited?.step,
    totalSteps: totalSteps ?? inherited?.totalSteps,
  });
  if (data) return data;
  const [issue] = error.issues;
  throw new CliError(`${FLAGS[String(issue?.path[0])] ?? ''}: ${issue?.message ?? ''}`);
}
