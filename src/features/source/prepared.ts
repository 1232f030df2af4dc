import type { RunSpec } from '../../api/run-spec.js';
import type { RunStatus } from '../../api/run-status.js';
import { InvalidSpec, millisecondsOf } from '../../api/values.js';
import type { FeatureStatus, Plan, RunState } from '../../kinds/run/feature.js';
import { timestamp, type Pod } from '../../kube/objects.js';
import { isActive } from '../../workload/diagnosis/containers.js';
import { exitAndLogOf } from '../../workload/diagnosis/failure.js';
import type { Failure } from '../../workload/diagnosis/messages.js';
import { isQueueWait } from '../../workload/kueue.js';
import { environmentOf, filesToRead, mayNeedEnvironment, type Files } from '../environment/recipe.js';
import type { Mlproject } from '../project/mlproject.js';
import { excerptOf, projectOf, readOnce } from '../project/project.js';

export function needsMlproject({ project }: RunSpec): boolean {
  return project !== undefined && project.mlproject === undefined;
}

export function isPrepared({ source }: RunStatus): boolean {
  return Boolean(source?.commit ?? source?.configMap);
}

/** The project as far as it is known, by the source's MLproject or the spec's. Throws `InvalidSpec`. */
function projectIn({ project }: RunSpec, file: Buffer | undefined): Mlproject | undefined {
  const text = project?.mlproject ?? file?.toString();
  return project && text !== undefined ? readOnce(text, project.entryPoint) : undefined;
}

/** Which further files of the source to read. A fault that shows here is told by `prepared`. */
export function environmentPaths(spec: RunSpec, mlproject?: Buffer): string[] {
  try {
    const project = projectIn(spec, mlproject);
    return mayNeedEnvironment(spec, project) ? filesToRead(spec, project) : [];
  } catch (error) {
    if (error instanceof InvalidSpec) return [];
    throw error;
  }
}

/** Stores what every pod will get, of the MLproject only what the entry point needs, and what to install. */
export function prepared(
  source: NonNullable<RunStatus['source']>,
  file: Buffer | undefined,
  { spec }: RunState,
  files: Files = new Map(),
): Plan {
  const status: FeatureStatus = { source };
  try {
    status.source = { ...source, mlproject: file && excerptOf(readOnce(file.toString(), spec.project?.entryPoint)) };
    // Refused now, a missing parameter does not first show as "creating the Job".
    const environment = environmentOf(spec, projectOf({ spec, status })?.mlproject, files);
    if (environment) status.environment = environment.status;
    return { status };
  } catch (error) {
    if (!(error instanceof InvalidSpec)) throw error;
    // Status still says which commit was at fault.
    return { status, failure: { reason: 'InvalidSpec', message: error.message } };
  }
}

export function sourceFailed(message: string, culprit?: Failure['culprit']): Plan {
  return { status: { source: undefined }, failure: { reason: 'SourceFailed', message, culprit } };
}

interface Limit {
  /** The failure's reason. */
  reason: string;
  /** The field that sets the limit, if any does. */
  field?: string;
  timeout?: string;
  since: string | undefined;
  now: number;
  /** The helper's pods and its container, whose log tells how far it got. */
  helper?: { pods: readonly Pod[]; container: string };
}

/** When the limit began to count. Undefined in a queue, after which it starts afresh. */
export function countedSince(stored: string | undefined, { waitingFor }: Plan, now: number): string | undefined {
  return isQueueWait(waitingFor?.reason) ? undefined : (stored ?? timestamp(now));
}

/** Fails a plan that is still waiting at its deadline. Before that, it asks to be woken then. */
export function withinLimit(plan: Plan, { reason, field, timeout = '10m', since, now, helper }: Limit): Plan {
  if (!plan.waitingFor || plan.failure || since === undefined) return plan;
  // `since` is rounded down to a second.
  const deadline = Date.parse(since) + 1000 + millisecondsOf(timeout);
  if (now < deadline) return { ...plan, wakeAt: Math.min(deadline, plan.wakeAt ?? deadline) };
  const pod = helper?.pods.find(isActive);
  const culprit = helper && pod && exitAndLogOf(pod, helper.container).culprit;
  const message = `gave up after ${timeout}${field ? ` (${field})` : ''}: ${plan.waitingFor.message}`;
  return { failure: { reason, message, culprit }, pods: plan.pods };
}
