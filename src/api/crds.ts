import * as z from 'zod';
import type { Rule } from './fields.js';
import { GROUP, VERSION, type CustomResource } from './kinds.js';

export interface Definition {
  resource: CustomResource<unknown>;
  description: string;
  shortNames?: string[];
  spec: z.ZodType;
  /** Only the fields of `spec` that are marked `MUTABLE` may then be edited. */
  isImmutable?: boolean;
  /** What the refusal of an edit calls the object. Default: run. */
  noun?: string;
  status?: z.ZodType;
  /** What `kubectl get` shows beside the age and, if status has a phase, that with its reason and message. */
  columns: Column[];
}

interface Column {
  name: string;
  jsonPath: string;
  type: string;
  priority?: number;
}

export function column(name: string, jsonPath: string, type = 'string'): Column {
  return { name, jsonPath, type };
}

const [phase, reason] = [column('Phase', '.status.phase'), column('Reason', '.status.reason')];
const age = column('Age', '.metadata.creationTimestamp', 'date');
const message = { ...column('Message', '.status.message'), priority: 1 };

/** Deleting a CRD deletes every run, and Git would then run them all again. */
const NEVER_PRUNE = {
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'helm.sh/resource-policy': 'keep',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};

export function schemasOf({ spec, status, isImmutable, noun }: Definition): { spec: Schema; status?: Schema } {
  return { spec: isImmutable ? freeze(openApi(spec), noun) : openApi(spec), status: status && openApi(status) };
}

export function crdOf(definition: Definition): object {
  const { resource, description, shortNames, columns } = definition;
  const { kind, plural } = resource;
  const { spec, status } = schemasOf(definition);
  const hasPhase = status?.properties?.phase !== undefined;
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
    ...(status && { subresources: { status: {} } }),
    ...(hasPhase && { selectableFields: [{ jsonPath: phase.jsonPath }] }),
    additionalPrinterColumns: hasPhase ? [phase, reason, ...columns, age, message] : [...columns, age],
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
    override: ({ jsonSchema, path }) => {
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      delete jsonSchema.propertyNames;
      // The API server takes such a value to be 3 MiB long, so within a list a rule on it is over the cost budget.
      if (jsonSchema['x-kubernetes-int-or-string'] && path.includes('items'))
        delete jsonSchema['x-kubernetes-validations'];
    },
  }) as Schema;
}

export interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  'x-kubernetes-validations'?: Rule[];
  'x-kubernetes-list-map-keys'?: string[];
  'x-mutable'?: boolean;
  [keyword: string]: unknown;
}

const NULLS =
  'if nothing changed, remove null values from the template: client-side and server-side apply treat them differently';

/**
 * Adds the CEL rules that refuse an edit of any field not marked mutable. A rule on a field runs only when the field
 * is in both versions, so its parent checks for presence; one rule for both is over the API server's cost budget.
 */
export function freeze(schema: Schema, noun = 'run'): Schema {
  if (schema['x-mutable']) return schema;
  const advice = `create a ${noun} under a new name`;
  if (!hasMutablePart(schema)) {
    const nulls = JSON.stringify(schema).includes('preserve-unknown-fields') ? ` (${NULLS})` : '';
    return withRule(schema, { rule: 'self == oldSelf', message: `cannot be changed: ${advice}${nulls}` });
  }
  if (schema.items) {
    const [key = ''] = schema['x-kubernetes-list-map-keys'] ?? [];
    const rule = `size(self) == size(oldSelf) && self.all(a, oldSelf.exists(b, a.${key} == b.${key}))`;
    const message = `entries cannot be added, removed or renamed: ${advice}`;
    return withRule({ ...schema, items: freeze(schema.items, noun) }, { rule, message });
  }
  const entries = Object.entries(schema.properties ?? {});
  const frozen = entries.filter(([, field]) => !field['x-mutable']).map(([name]) => name);
  const kept = (name: string): string => `has(self.${name}) == has(oldSelf.${name})`;
  const culprit = frozen.map((name) => `!(${kept(name)}) ? '${name}' : `).join('');
  return withRule(
    { ...schema, properties: Object.fromEntries(entries.map(([name, field]) => [name, freeze(field, noun)])) },
    {
      // The rule runs on every status write too, where the first test settles it at a fraction of the cost.
      rule: `self == oldSelf || ${frozen.map(kept).join(' && ')}`,
      messageExpression: `(${culprit}'a field') + ' cannot be added or removed: ${advice}'`,
    },
  );
}

function hasMutablePart(schema: Schema): boolean {
  const parts = [...Object.values(schema.properties ?? {}), ...(schema.items ? [schema.items] : [])];
  return schema['x-mutable'] ?? parts.some(hasMutablePart);
}

function withRule(schema: Schema, rule: Rule): Schema {
  return { ...schema, 'x-kubernetes-validations': [...(schema['x-kubernetes-validations'] ?? []), rule] };
}
