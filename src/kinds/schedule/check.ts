import {
  projectRuns,
  runTemplates,
  type ProjectRun,
  type ProjectRunTemplate,
  type RunSchedule,
} from '../../api/kinds.js';
import { shortHash } from '../../api/labels.js';
import type { Step } from '../../api/schedule.js';
import { InvalidSpec } from '../../api/values.js';
import type { Cluster } from '../../kube/cluster.js';
import { jobs } from '../../kube/resources.js';
import type { WaitReason } from '../../workload/diagnosis/messages.js';
import { explainError } from '../../workload/diagnosis/refusal.js';
import type { JobManifest } from '../../workload/pod.js';
import type { Feature, RunInput } from '../run/feature.js';
import { previewInput, previewJob } from '../run/job.js';
import { whyCyclic, type NeedRef } from '../run/needs.js';
import type { RunManifest } from '../run/owned.js';
import { LARGEST_SPEC_BYTES, whyNoTemplate } from '../run/spec.js';
import { isOfSteps, runManifest } from './runs.js';
import type { Checked } from './state.js';
import { timetableOf } from './timetable.js';

/** Finds now whatever would fail a time for sure. It costs requests only after an edit of the runs or their templates. */
export async function check(schedule: RunSchedule, features: Feature[], cluster: Cluster): Promise<Checked> {
  const checked: Checked = {};
  try {
    checked.timetable = timetableOf(schedule.spec, Date.parse(schedule.metadata.creationTimestamp));
    return { ...checked, ...(await checkRuns(schedule, features, cluster)) };
  } catch (error) {
    if (!(error instanceof InvalidSpec)) throw error;
    return { ...checked, fault: { reason: 'InvalidSpec', message: error.message, fatal: true } };
  }
}

async function checkRuns(schedule: RunSchedule, features: Feature[], cluster: Cluster): Promise<Checked> {
  const { metadata, spec, status } = schedule;
  const inputs = new Map<Step, RunInput>();
  const versions: unknown[] = [];
  for (const step of spec.runs) {
    const ref = step.spec.templateRef && { ...step.spec.templateRef, namespace: metadata.namespace };
    const template = ref && (cluster.cache.get(runTemplates, ref) ?? (await cluster.refresh(runTemplates, ref)));
    if (ref && !template) return faultOf(step, whyNoTemplate(step.spec));
    versions.push(template?.metadata.uid, template?.metadata.generation);
    const input = { ...sampleOf(schedule, step, template), cache: cluster.cache };
    // It depends on the operator's settings, which no digest covers.
    const [refusal] = features.flatMap(
      (feature) => (feature.appliesTo(input) && feature.whyUnavailable?.(input)) || [],
    );
    if (refusal) return faultOf(step, { ...refusal, fatal: true });
    inputs.set(step, input);
  }
  const checkedDigest = shortHash(JSON.stringify([spec.runs, versions]));
  if (checkedDigest === status?.checkedDigest) return { checkedDigest };

  checkSteps(spec.runs);
  for (const [step, input] of inputs) {
    const failed =
      (await cluster.dryRun(projectRuns, sampleManifest(schedule, step))) ??
      (await cluster.dryRun(jobs, jobOf(step, input, features)));
    const refusal = failed && explainError(failed);
    if (refusal?.fatal) return faultOf(step, refusal);
    // A quota or a policy can change its mind. After an outage it is tried again, and costs no time meanwhile.
    if (refusal?.reason === 'Starting') return {};
  }
  return { checkedDigest };
}

function faultOf({ name }: Step, fault: WaitReason): Checked {
  return { fault: { ...fault, message: `run ${name}: ${fault.message}` } };
}

/** A step's run, under a name that no real one has. */
function sampleManifest(schedule: RunSchedule, step: Step): RunManifest {
  return runManifest(schedule, { id: 'check', time: schedule.metadata.creationTimestamp }, step, schedule.spec.runs);
}

export function sampleOf(schedule: RunSchedule, step: Step, template?: Pick<ProjectRunTemplate, 'spec'>): RunInput {
  const { uid, creationTimestamp: time } = schedule.metadata;
  const { metadata, spec } = sampleManifest(schedule, step);
  const run: ProjectRun = { metadata: { ...metadata, uid, resourceVersion: '', creationTimestamp: time }, spec };
  return previewInput(run, template?.spec);
}

/** Throws `InvalidSpec`. */
export function jobOf(step: Step, input: RunInput, features: Feature[]): JobManifest {
  try {
    if (input.spec.tracking?.runId !== undefined)
      throw new InvalidSpec('spec.tracking.runId would have every time record in one MLflow run: use parentRunId');
    return previewJob(input, features).job;
  } catch (error) {
    throw error instanceof InvalidSpec ? new InvalidSpec(`run ${step.name}: ${error.message}`) : error;
  }
}

/** Throws `InvalidSpec`. */
export function checkSteps(steps: Step[]): void {
  // While a time starts, status holds a copy.
  if (Buffer.byteLength(JSON.stringify(steps)) > LARGEST_SPEC_BYTES)
    throw new InvalidSpec(`spec.runs is over ${LARGEST_SPEC_BYTES / 1024} KiB: put large values in a ConfigMap`);
  const needsOf = ({ name }: NeedRef): NeedRef[] =>
    steps.find((step) => step.name === name)?.spec.needs?.filter((need) => isOfSteps(need, steps)) ?? [];
  const cycle = steps.map((step) => whyCyclic(step, needsOf)).find(Boolean);
  if (cycle) throw new InvalidSpec(`spec.runs: ${cycle}`);
}
