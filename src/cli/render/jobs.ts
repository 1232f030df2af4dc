import { InvalidSpec } from '../../api/invalid-spec.js';
import type { ProjectRun } from '../../api/kinds.js';
import { KeyedQueue } from '../../controller/queue.js';
import { emptyCache } from '../../kube/cache.js';
import { allFeatures } from '../../operator/features.js';
import { checkRun } from '../../run/check.js';
import type { Draft } from '../../run/draft.js';
import type { Feature } from '../../run/feature.js';
import { makeJob } from '../../run/job/make.js';
import { effectiveSpec, mergeTemplate } from '../../run/spec.js';
import type { RunDocument, TemplateDocument } from './documents.js';

/** A run has no UID until it is created, so the Job's name will differ in its last digits. */
const NO_UID = '00000000-0000-0000-0000-000000000000';

function offlineFeatures(): Feature[] {
  const ignore = (): void => undefined;
  const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  return allFeatures({
    settings: {},
    env: {},
    log,
    wake: ignore,
    isLeading: () => false,
    queue: (_name, options) => new KeyedQueue(options),
  });
}

/** The Job that a run would make. Throws `InvalidSpec`. */
export function renderJob(document: RunDocument, templates: TemplateDocument[], defaultNamespace?: string): Draft {
  const { name, generateName = '', uid = NO_UID, labels } = document.metadata;
  const stated = document.metadata.namespace ?? defaultNamespace;
  const resolvedSpec =
    document.spec.templateRef && mergeTemplate(findTemplate(document, templates).spec, document.spec);
  const spec = effectiveSpec({ spec: document.spec, status: { resolvedSpec } });
  // With no namespace stated, the run may yet be applied to the one that its Job template names.
  const ofJob = (spec.jobTemplate?.metadata as { namespace?: unknown } | undefined)?.namespace;
  const namespace = stated ?? (typeof ofJob === 'string' && ofJob ? ofJob : 'default');
  const metadata = {
    name: name ?? `${generateName}xxxxx`,
    namespace,
    uid,
    labels,
    resourceVersion: '',
    creationTimestamp: '',
  };
  const run: ProjectRun = { metadata, spec: document.spec };

  const blueprint = { run, spec, status: {}, cache: emptyCache };
  const features = offlineFeatures().filter((feature) => feature.appliesTo(blueprint));
  checkRun(blueprint, features);
  return makeJob(blueprint, features);
}

function findTemplate({ spec, metadata }: RunDocument, templates: TemplateDocument[]): TemplateDocument {
  const wanted = spec.templateRef?.name ?? '';
  const isBeside = ({ namespace = metadata.namespace }: TemplateDocument['metadata']): boolean =>
    namespace === (metadata.namespace ?? namespace);
  const template = templates.find((each) => each.metadata.name === wanted && isBeside(each.metadata));
  if (!template)
    throw new InvalidSpec(`spec.templateRef: ProjectRunTemplate "${wanted}" is not in the file; add it there`);
  return template;
}
