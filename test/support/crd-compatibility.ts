import { isDeepStrictEqual } from 'node:util';

type Check = (before: any, after: any) => boolean;

const atLeast: Check = (before, after) => after === undefined || after >= before;
const atMost: Check = (before, after) => after === undefined || after <= before;
const sameOrGone: Check = (before, after) => after === undefined || isDeepStrictEqual(before, after);
const keeps: Check = (before = [], after = []) =>
  before.every((item: unknown) => after.some((other: unknown) => isDeepStrictEqual(item, other)));
const stillTrue: Check = (before, after) => !before || after === true;
const anything: Check = () => true;

/** How each keyword may change. One that is not listed may not change at all. */
const safeChange: Record<string, Check> = {
  description: anything,
  maximum: atLeast,
  maxItems: atLeast,
  maxLength: atLeast,
  maxProperties: atLeast,
  minimum: atMost,
  minItems: atMost,
  minLength: atMost,
  minProperties: atMost,
  pattern: sameOrGone,
  format: sameOrGone,
  nullable: stillTrue,
  'x-kubernetes-preserve-unknown-fields': stillTrue,
  required: (before, after) => keeps(after, before),
  enum: (before, after) => after === undefined || (before !== undefined && keeps(before, after)),
  additionalProperties: (before, after) => before !== undefined || after === undefined,
  // These three are walked below, as is that one.
  properties: anything,
  items: anything,
  'x-kubernetes-validations': anything,
};

/** CEL cannot be compared by meaning. A new rule passes only in a form that plainly holds where the added fields are absent. */
function newRules(before: any, after: any, added: string[]) {
  const rules = (schema: any): string[] => (schema['x-kubernetes-validations'] ?? []).map(({ rule }: any) => rule);
  const aboutAdded = (rule: string) =>
    added.some(
      (name) =>
        rule.startsWith(`!has(self.${name}) || `) ||
        (/^!\(has\(self\.\w+\) && has\(self\.\w+\)\)$/.test(rule) && rule.includes(`(self.${name})`)),
    );
  const withoutAdded = (rule: string) =>
    rule
      .split(' && ')
      .filter((clause) => !added.some((name) => clause === `has(self.${name}) == has(oldSelf.${name})`))
      .join(' && ');
  const isWider = (rule: string) =>
    rules(before).some((old) => rule.startsWith(old) && /^( \|\| has\(self\.\w+\))+$/.test(rule.slice(old.length)));
  return rules(after).filter(
    (rule) => !aboutAdded(rule) && !isWider(rule) && ![...rules(before), ''].includes(withoutAdded(rule)),
  );
}

function schemaBreaks(before: any, after: any, path: string): string[] {
  if (after === undefined) return [`${path} is gone`];
  const breaks = Object.keys({ ...before, ...after })
    .filter((key) => !(safeChange[key] ?? isDeepStrictEqual)(before[key], after[key]))
    .map((key) => `${path}: ${key} went from ${JSON.stringify(before[key])} to ${JSON.stringify(after[key])}`);

  const added = Object.keys(after.properties ?? {}).filter((name) => !before.properties?.[name]);
  if (before['x-kubernetes-preserve-unknown-fields']) {
    breaks.push(...added.map((name) => `${path}.${name} took any value, and now has a schema`));
  }
  breaks.push(...newRules(before, after, added).map((rule) => `${path} has a new rule: ${rule}`));

  for (const [name, schema] of Object.entries(before.properties ?? {})) {
    breaks.push(...schemaBreaks(schema, after.properties?.[name], `${path}.${name}`));
  }
  for (const key of ['items', 'additionalProperties']) {
    if (before[key]) breaks.push(...schemaBreaks(before[key], after[key], `${path}[]`));
  }
  return breaks;
}

/** Every way in which `current` could refuse, drop or hide something that `released` accepts. */
export function breakingChanges(released: any, current: any): string[] {
  const { kind, shortNames, categories } = released.spec.names;
  if (current === undefined) return [`${kind} is gone`];
  const { names, scope, versions } = current.spec;
  const breaks = [];
  if (names.kind !== kind || !keeps(shortNames, names.shortNames) || !keeps(categories, names.categories)) {
    breaks.push(`${kind} lost a name`);
  }
  if (scope !== released.spec.scope) breaks.push(`${kind} changed its scope`);

  for (const before of released.spec.versions) {
    const after = versions.find(({ name, served }: any) => served && name === before.name);
    if (!after) return [...breaks, `${kind} ${before.name} is no longer served`];
    if (!keeps(before.selectableFields, after.selectableFields)) breaks.push(`${kind} lost a selectable field`);
    if (!keeps(Object.entries(before.subresources ?? {}), Object.entries(after.subresources ?? {}))) {
      breaks.push(`${kind} lost a subresource`);
    }
    breaks.push(...schemaBreaks(before.schema.openAPIV3Schema, after.schema.openAPIV3Schema, kind));
  }
  return breaks;
}
