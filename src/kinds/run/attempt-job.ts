import { attemptNumberOf } from '../../api/kinds.js';
import { ATTEMPT_LABEL, RESTART_ANNOTATION } from '../../api/labels.js';
import type { Container } from '../../kube/objects.js';
import { OUTPUTS_VARIABLE, TERMINATION_LOG } from '../../workload/outputs.js';
import { digestToPin, literal, type Draft } from '../../workload/pod.js';
import { amountOf, bytesAsQuantity } from '../../workload/resources.js';
import { jobNameOf } from './attempt.js';
import { isParallel, retriesLeft } from './budget.js';
import type { RunInput } from './feature.js';

// How the Job of one attempt differs from that of another.

/** For every pod of the attempt, Ray's workers too: its number, its file of outputs, and the image that the first attempt, or its sweep's first run, ran. */
export function markAttempt(draft: Draft, { status }: RunInput): Draft {
  const { job, pod, main } = draft;
  const { recovery } = status;
  const attempt = String(attemptNumberOf(status));
  for (const metadata of [job.metadata, job.spec.template.metadata]) {
    metadata.labels = { ...metadata.labels, [ATTEMPT_LABEL]: attempt };
    if (recovery) metadata.annotations = { ...metadata.annotations, [RESTART_ANNOTATION]: String(recovery.restarts) };
  }
  // First, so that the user's own variables can use it.
  main.env = [
    { name: 'PROJECTRUN_ATTEMPT', value: attempt },
    { name: OUTPUTS_VARIABLE, value: literal(main.terminationMessagePath || TERMINATION_LOG) },
    ...(main.env ?? []),
  ];

  const { image } = main;
  const digest = recovery?.imageDigest ?? digestToPin(image, status.inherited?.image);
  if (digest && image && !image.includes('@')) {
    for (const container of [...pod.containers, ...(pod.initContainers ?? [])]) {
      if (container.image === image) container.image = `${image}@${digest}`;
    }
  }
  return draft;
}

/** Makes a finished draft the Job of the attempt that is due. */
export function fitToAttempt(draft: Draft, input: RunInput): void {
  const { run, spec, status } = input;
  markAttempt(draft, input);
  draft.job.metadata.name = jobNameOf(run, status);
  shareRetries(draft, input);
  raiseMemory(draft.main, status.recovery?.memory, spec.recovery?.maxMemory);
  const { activeDeadlineSeconds } = status.recovery ?? {};
  if (activeDeadlineSeconds !== undefined) draft.job.spec.activeDeadlineSeconds = activeDeadlineSeconds;
}

/** A retry is a new Job, unless the template asks for what only a Job can do: replace one of many pods, or restart in place. */
function shareRetries({ job, pod, warnings }: Draft, input: RunInput): void {
  const isPerIndex = job.spec.backoffLimitPerIndex !== undefined;
  const isForPods = isPerIndex || isParallel(job.spec, input.spec);
  // With a limit for each index, a limit of 0 for the whole would undo it.
  if (job.spec.backoffLimit !== undefined) job.spec.backoffLimit = retriesLeft(input);
  if (pod.restartPolicy === 'OnFailure' && (job.spec.backoffLimit === 0 || (input.spec.recovery && !isForPods))) {
    // The Job controller counts a restart in place only once it has happened.
    const why = job.spec.backoffLimit === 0 ? 'run the program again with no retries' : 'bypass spec.recovery';
    warnings.push(`spec.jobTemplate: restartPolicy is Never, since OnFailure would ${why}`);
    pod.restartPolicy = 'Never';
  }
  if (!isForPods && pod.restartPolicy !== 'OnFailure') job.spec.backoffLimit = 0;
}

/** `maxMemory` may have been lowered since the limit was raised. */
function raiseMemory({ resources }: Container, raised: string | undefined, most: string | number | undefined): void {
  const { limits, requests } = resources ?? {};
  if (raised === undefined || limits?.memory === undefined) return;
  const [before, after] = [amountOf(limits.memory), Math.min(amountOf(raised), amountOf(most ?? raised))];
  if (after <= before) return;
  limits.memory = bytesAsQuantity(after);
  if (requests?.memory === undefined) return;
  requests.memory = bytesAsQuantity(Math.min(after, (amountOf(requests.memory) / before) * after));
}
