import type { ProjectRun } from '../../api/kinds.js';
import { POD_FINALIZER } from '../../api/labels.js';
import type { RunSpec, TemplateSpec } from '../../api/run-spec.js';
import { InvalidSpec } from '../../api/values.js';
import { emptyCache } from '../../kube/cache.js';
import { sameJson, type Container, type Metadata } from '../../kube/objects.js';
import { mergeEnv } from '../../workload/env.js';
import { KUEUE_PREFIX, kueueQueue } from '../../workload/kueue.js';
import { DEFAULT_CONTAINER, mainContainerOf, type Draft, type JobManifest } from '../../workload/pod.js';
import { fitToAttempt } from './attempt-job.js';
import { whyMaxMemoryIsUseless } from './budget.js';
import { childLabels, childMetadata } from './children.js';
import type { Feature, RunInput } from './feature.js';
import {
  parseJobTemplate,
  repairFirstContainer,
  withoutPlaceholders,
  withoutReserved,
  type JobTemplate,
} from './job-template.js';
import { withNeeds } from './needs.js';
import { checkSpec, effectiveSpec, mergeTemplate, wasEdited } from './spec.js';

/** The run's Job, with the changes of these features. Throws `InvalidSpec`. */
export function draftJob(input: RunInput, features: Feature[]): Draft {
  const draft = baseDraft(input);
  for (const feature of features) feature.mutateJob?.(draft, input);
  return draft;
}

/** Refuses all that can be refused with no cluster, before any child is made. Throws `InvalidSpec`. */
export function checkRun(input: RunInput, features: Feature[], job = (): Draft => makeJob(input, features)): void {
  checkSpec(input.spec);
  for (const feature of features) if (!feature.optional) feature.check?.(input);
  if (features.length > 0) job();
  else if (input.spec.jobTemplate) draftJob(input, []);
  const fault = maxMemoryFault(input);
  if (fault) throw new InvalidSpec(fault);
}

/** A run that does not exist, as it would be at its start. */
export function previewInput(run: ProjectRun, template?: TemplateSpec): RunInput {
  const resolvedSpec = template && mergeTemplate(template, run.spec);
  return {
    run,
    spec: withNeeds(effectiveSpec({ spec: run.spec, status: { resolvedSpec } })),
    status: {},
    cache: emptyCache,
  };
}

/** Checks such a run, and gives the Job that it would make. Throws `InvalidSpec`. */
export function previewJob(input: RunInput, all: Feature[]): Draft {
  const features = all.filter((feature) => feature.appliesTo(input));
  checkRun(input, features);
  return makeJob(input, features);
}

/** It refuses a new run. One that has started gets a warning, since an edit must not end it. */
export function maxMemoryFault(input: RunInput): string | undefined {
  // An edited spec may make no Job at all.
  if (input.spec.recovery?.maxMemory === undefined || wasEdited(input.run, input.status)) return undefined;
  return whyMaxMemoryIsUseless(baseDraft(input), input.spec);
}

/** The Job to create. Throws `InvalidSpec`. */
export function makeJob(input: RunInput, features: Feature[]): Draft {
  const draft = draftJob(input, features);
  const { job, pod, main } = draft;
  if (!main.image) {
    throw new InvalidSpec(
      `spec.image: container "${main.name}" has no image; set spec.image, or one in spec.jobTemplate`,
    );
  }
  fitToAttempt(draft, input);
  // Stated, so that neither an injected sidecar nor `kubectl logs` changes which container is meant.
  const { metadata } = job.spec.template;
  if (main.name !== 'main' || pod.containers.length > 1 || metadata.annotations?.[DEFAULT_CONTAINER]) {
    metadata.annotations = { ...metadata.annotations, [DEFAULT_CONTAINER]: main.name };
  }
  // Kueue's webhook would do it too, but a Job must not jump the queue while that is away.
  if (kueueQueue(job.metadata) !== undefined) job.spec.suspend = true;
  metadata.finalizers = [POD_FINALIZER];
  return draft;
}

function baseDraft({ run, spec }: RunInput): Draft {
  const { kept: template, dropped, repaired } = readTemplate(spec, run.metadata.namespace);
  const { ttlSecondsAfterFinished, template: podTemplate, ...jobSpec } = template.spec ?? {};
  const ours = childMetadata(run, 'main');
  const containers = withNames(podTemplate?.spec?.containers);
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    ...template,
    metadata: {
      ...template.metadata,
      ...ours,
      labels: { ...template.metadata?.labels, ...kueueLabels(run.metadata), ...ours.labels },
    },
    spec: {
      podReplacementPolicy: 'Failed',
      ...jobSpec,
      // With a limit for each index, a limit of 0 for the whole would undo it.
      backoffLimit: spec.retries ?? jobSpec.backoffLimit ?? ('backoffLimitPerIndex' in jobSpec ? undefined : 0),
      template: {
        ...podTemplate,
        metadata: {
          ...podTemplate?.metadata,
          labels: { ...podTemplate?.metadata?.labels, ...childLabels(run, 'main') },
        },
        spec: { restartPolicy: 'Never', ...podTemplate?.spec, containers },
      },
    },
  } as JobManifest;

  const main = mainContainerOf(job.spec.template) as Container;
  const chosen = job.spec.template.metadata.annotations?.[DEFAULT_CONTAINER] ?? main.name;
  const unapplied = [
    ...dropped.map((fields) => `not applied, since Kubernetes or the operator sets them: ${fields}`),
    ...repaired,
    chosen !== main.name && `no container has the name that ${DEFAULT_CONTAINER} gives; "${main.name}" is the main one`,
    (jobSpec.backoffLimit ?? job.spec.backoffLimit) !== job.spec.backoffLimit && 'spec.retries replaces backoffLimit',
    ttlSecondsAfterFinished !== undefined &&
      spec.ttlAfterFinished !== undefined &&
      'spec.ttlAfterFinished replaces ttlSecondsAfterFinished',
  ].flatMap((warning) => (warning ? `spec.jobTemplate: ${warning}` : []));
  return { job, pod: job.spec.template.spec, main, warnings: [...unapplied, ...applyContainerFields(main, spec)] };
}

/** MLflow's template has a placeholder for its container's name. */
function withNames(containers: Partial<Container>[] = []): Container[] {
  const hasMain = containers.some(({ name }) => name === 'main');
  return (containers.length > 0 ? containers : [{}]).map((container, index) => ({
    name: index === 0 && !hasMain ? 'main' : `container-${index}`,
    ...container,
  }));
}

function readTemplate(spec: RunSpec, namespace: string): { kept: JobTemplate; dropped: string[]; repaired: string[] } {
  if (spec.jobTemplate === undefined) return { kept: {}, dropped: [], repaired: [] };
  const copy = withoutPlaceholders(spec.jobTemplate);
  const repaired = repairFirstContainer(copy, spec);
  const template = parseJobTemplate(copy);
  const named = template.metadata?.namespace ?? '';
  if (named !== '' && named !== namespace) {
    throw new InvalidSpec(
      `spec.jobTemplate.metadata.namespace is ${JSON.stringify(named)}, but the run is in "${namespace}"; remove it, or create the run there`,
    );
  }
  return { ...withoutReserved(template), repaired };
}

/** Puts the run's own container fields onto the main container. Returns warnings of what they displace. */
function applyContainerFields(main: Container, spec: RunSpec): string[] {
  const { image, command, args, resources, env, envFrom } = structuredClone({
    image: spec.image,
    command: spec.command,
    args: spec.args,
    resources: spec.resources,
    env: spec.env,
    envFrom: spec.envFrom,
  });
  const replacing = {
    ...(image !== undefined && { image }),
    ...(command && { command, args: undefined }),
    ...(args && { args }),
    ...(resources && { resources }),
  };
  const displaced = Object.entries(replacing)
    .filter(
      ([field, value]) => !isBlank(main[field as keyof Container]) && !sameJson(main[field as keyof Container], value),
    )
    .map(([field]) => field);
  Object.assign(main, replacing);
  if (env) main.env = mergeEnv(main.env, env);
  if (envFrom) main.envFrom = [...(main.envFrom ?? []), ...envFrom];
  if (displaced.length === 0) return [];
  return [
    `spec.jobTemplate: the fields directly under spec replace ${displaced.join(', ')} of container "${main.name}"`,
  ];
}

function isBlank(value: unknown): boolean {
  return value === undefined || sameJson(value, {});
}

function kueueLabels({ labels = {} }: Partial<Metadata>): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => key.startsWith(KUEUE_PREFIX)));
}
