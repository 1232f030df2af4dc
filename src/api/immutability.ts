import type { Rule } from './fields.js';

export interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  'x-kubernetes-validations'?: Rule[];
  'x-kubernetes-list-map-keys'?: string[];
  'x-mutable'?: boolean;
  [keyword: string]: unknown;
}

const ADVICE = 'create a run under a new name';
const NULLS =
  'if nothing changed, remove null values from the template: client-side and server-side apply treat them differently';

/**
 * Adds the CEL rules that refuse an edit of any field not marked mutable. A rule on a field runs only when the field
 * is in both versions, so its parent checks for presence; one rule for both is over the API server's cost budget.
 */
export function freeze(schema: Schema): Schema {
  if (schema['x-mutable']) return schema;
  if (!hasMutablePart(schema)) {
    const nulls = JSON.stringify(schema).includes('preserve-unknown-fields') ? ` (${NULLS})` : '';
    return withRule(schema, { rule: 'self == oldSelf', message: `cannot be changed: ${ADVICE}${nulls}` });
  }
  if (schema.items) {
    const [key = ''] = schema['x-kubernetes-list-map-keys'] ?? [];
    const rule = `size(self) == size(oldSelf) && self.all(a, oldSelf.exists(b, a.${key} == b.${key}))`;
    const message = `entries cannot be added, removed or renamed: ${ADVICE}`;
    return withRule({ ...schema, items: freeze(schema.items) }, { rule, message });
  }
  const entries = Object.entries(schema.properties ?? {});
  const frozen = entries.filter(([, field]) => !field['x-mutable']).map(([name]) => name);
  const kept = (name: string): string => `has(self.${name}) == has(oldSelf.${name})`;
  const culprit = frozen.map((name) => `!(${kept(name)}) ? '${name}' : `).join('');
  return withRule(
    { ...schema, properties: Object.fromEntries(entries.map(([name, field]) => [name, freeze(field)])) },
    {
      // The rule runs on every status write too, where the first test settles it at a fraction of the cost.
      rule: `self == oldSelf || ${frozen.map(kept).join(' && ')}`,
      messageExpression: `(${culprit}'a field') + ' cannot be added or removed: ${ADVICE}'`,
    },
  );
}

function hasMutablePart(schema: Schema): boolean {
  const parts = [...Object.values(schema.properties ?? {}), ...(schema.items ? [schema.items] : [])];
  return schema['x-mutable'] === true || parts.some(hasMutablePart);
}

function withRule(schema: Schema, rule: Rule): Schema {
  return { ...schema, 'x-kubernetes-validations': [...(schema['x-kubernetes-validations'] ?? []), rule] };
}
