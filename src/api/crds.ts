import * as z from 'zod';
import { freeze, type Schema } from './immutability.js';
import { GROUP, projectRuns, runTemplates, runViewers, VERSION, type Kind } from './kinds.js';
import { runSpec, templateSpec } from './run-spec.js';
import { runStatus } from './run-status.js';
import { viewerSpec, viewerStatus } from './viewer.js';

export interface Definition {
  kind: Kind<unknown>;
  description: string;
  shortNames?: string[];
  spec: Schema;
  status?: Schema;
  columns: { name: string; jsonPath: string; type: string; priority?: number }[];
}

const column = (name: string, jsonPath: string, type = 'string'): Definition['columns'][number] => ({
  name,
  jsonPath,
  type,
});
const [phase, reason] = [column('Phase', '.status.phase'), column('Reason', '.status.reason')];
const age = column('Age', '.metadata.creationTimestamp', 'date');
const message = { ...column('Message', '.status.message'), priority: 1 };

export const definitions: Definition[] = [
  {
    kind: projectRuns,
    description: 'One run of a program, as a Job that is made once and never again.',
    shortNames: ['prun'],
    spec: freeze(openApi(runSpec)),
    status: openApi(runStatus),
    columns: [
      phase,
      reason,
      column('Job', '.status.jobName'),
      column('Started', '.status.startTime', 'date'),
      age,
      message,
    ],
  },
  {
    kind: runTemplates,
    description: 'Defaults for ProjectRuns. A run keeps its own copy, so an edit reaches only later runs.',
    spec: openApi(templateSpec),
    columns: [column('Image', '.spec.image'), age],
  },
  {
    kind: runViewers,
    description: 'A TensorBoard for one log directory.',
    spec: openApi(viewerSpec),
    status: openApi(viewerStatus),
    columns: [phase, reason, column('Logdir', '.spec.logdir'), age, message],
  },
];

/** Deleting a CRD deletes every run, and Git would then run them all again. */
const NEVER_PRUNE = {
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'helm.sh/resource-policy': 'keep',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};

export function crdOf({ kind: { kind, plural }, description, shortNames, spec, status, columns }: Definition): object {
  const properties = {
    apiVersion: { type: 'string', description: `${GROUP}/${VERSION}` },
    kind: { type: 'string', description: kind },
    metadata: { type: 'object' },
    spec,
    // Without the default, kstatus takes an object that has no status yet for a finished one.
    // It has one writer, so the server need not keep track of an owner for each field.
    status: status && { ...status, 'x-kubernetes-map-type': 'atomic', default: { observedGeneration: -1 } },
  };
  const version = {
    name: VERSION,
    served: true,
    storage: true,
    ...(status && { subresources: { status: {} }, selectableFields: [{ jsonPath: phase.jsonPath }] }),
    additionalPrinterColumns: columns,
    schema: { openAPIV3Schema: { type: 'object', description, required: ['spec'], properties } },
  };
  const names = { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames };
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, annotations: NEVER_PRUNE },
    spec: { group: GROUP, scope: 'Namespaced', names, versions: [version] },
  };
  return JSON.parse(JSON.stringify(crd, (key, value: unknown) => (key === 'x-mutable' ? undefined : value))) as object;
}

/** A structural schema, which has no room for some of the keywords that zod emits. */
function openApi(schema: z.ZodType): Schema {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io: 'input',
    unrepresentable: 'any',
    override: ({ jsonSchema }) => {
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      delete jsonSchema.propertyNames;
    },
  }) as Schema;
}
