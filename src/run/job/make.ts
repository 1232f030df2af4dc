import { InvalidSpec } from '../../api/invalid-spec.js';
import { JOB_FINALIZER, POD_FINALIZER } from '../../api/labels.js';
import type { RunSpec } from '../../api/run-spec.js';
import type { Container } from '../../kube/objects.js';
import { childLabels, childMetadata } from '../children.js';
import { DEFAULT_CONTAINER, mainContainerOf, type Draft, type JobManifest } from '../draft.js';
import type { Blueprint, Feature } from '../feature.js';
import { repairFirstContainer } from './first-container.js';
import { kueueLabels, kueueQueue } from './kueue.js';
import { applyContainerFields } from './main-container.js';
import { withoutPlaceholders } from './placeholders.js';
import { withoutReserved } from './reserved.js';
import { parseJobTemplate, type JobTemplate } from './template-schema.js';

/** The run's Job, as these features shape it. Throws `InvalidSpec`. */
export function draftJob(blueprint: Blueprint, features: Feature[]): Draft {
  const draft = baseDraft(blueprint);
  for (const feature of features) feature.shape?.(draft, blueprint);
  return draft;
}

/** The Job to create. Throws `InvalidSpec`. */
export function makeJob(blueprint: Blueprint, features: Feature[]): Draft {
  const draft = draftJob(blueprint, features);
  const { job, pod, main } = draft;
  if (!main.image) {
    throw new InvalidSpec(
      `spec.image: container "${main.name}" has no image; set spec.image, or one in spec.jobTemplate`,
    );
  }
  // The Job controller counts a restart in place only once it has happened.
  if (pod.restartPolicy === 'OnFailure' && job.spec.backoffLimit === 0) {
    pod.restartPolicy = 'Never';
    draft.warnings.push(
      'spec.jobTemplate: restartPolicy is Never, since OnFailure would run the program again with no retries',
    );
  }
  // Said outright, so that neither an injected sidecar nor `kubectl logs` changes which container is meant.
  const { metadata } = job.spec.template;
  if (main.name !== 'main' || pod.containers.length > 1 || metadata.annotations?.[DEFAULT_CONTAINER]) {
    metadata.annotations = { ...metadata.annotations, [DEFAULT_CONTAINER]: main.name };
  }
  // Kueue's webhook would do it too, but a Job must not jump the queue while that is away.
  if (kueueQueue(job.metadata) !== undefined) job.spec.suspend = true;
  job.metadata.finalizers = [JOB_FINALIZER];
  metadata.finalizers = [POD_FINALIZER];
  return draft;
}

function baseDraft({ run, spec }: Blueprint): Draft {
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
