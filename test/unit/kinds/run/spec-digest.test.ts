import { expect, test } from 'vitest';
import { specDigest } from '../../../../src/kinds/run/spec.js';
import { currentCrds, releases } from '../../../support/releases.js';

const crd = currentCrds().find(({ spec }) => spec.names.kind === 'ProjectRun');

/** A field of the CRD, with the smallest spec that gives it a value. */
interface Field {
  path: string;
  schema: any;
  isFrozen: boolean;
  specWith: (value: unknown) => any;
}

function leavesOf({ path, schema, isFrozen: isInFrozen, specWith }: Field): Field[] {
  const isFrozen = isInFrozen || !!schema['x-kubernetes-validations']?.some(({ rule }) => rule === 'self == oldSelf');
  if (schema.items) {
    const entry = (value: any) => (schema.items.properties?.name ? { name: 'a', ...value } : value);
    return leavesOf({
      path: `${path}[]`,
      schema: schema.items,
      isFrozen,
      specWith: (value) => specWith([entry(value)]),
    });
  }
  if (!schema.properties) return [{ path, schema, isFrozen, specWith }];
  return Object.entries(schema.properties).flatMap(([name, field]) =>
    leavesOf({ path: `${path}.${name}`, schema: field, isFrozen, specWith: (value) => specWith({ [name]: value }) }),
  );
}

const { spec: schema } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
const fields = leavesOf({ path: 'spec', schema, isFrozen: false, specWith: (spec) => spec });
const freeForm = fields.filter((field) => field.isFrozen && field.schema['x-kubernetes-preserve-unknown-fields']);
const mutable = fields.filter(({ isFrozen }) => !isFrozen);

test('the fields are found in the CRD, however deep', () => {
  const pathsOf = (found: Field[]) => found.map(({ path }) => path);
  expect(pathsOf(freeForm)).toEqual(
    expect.arrayContaining(['spec.envFrom[]', 'spec.env[].valueFrom', 'spec.ray.workerGroups[].podTemplate']),
  );
  expect(pathsOf(mutable)).toEqual(expect.arrayContaining(['spec.cancel', 'spec.ray.workerGroups[].replicas']));
});

test.for(freeForm)('a key swapped for another in $path changes the digest', ({ specWith }) => {
  expect(specDigest(specWith({ limits: 1 }))).not.toBe(specDigest(specWith({ requests: 1 })));
});

test.for(mutable)('an edit of $path does not', ({ specWith }) => {
  expect(specDigest(specWith(1))).toBe(specDigest({}));
});

test('worker groups may change places, but not settings', () => {
  const [small, large] = [{ resources: { limits: { cpu: 1 } } }, { resources: { requests: { cpu: 8 } } }];
  const digestOf = (groups: Record<string, object>) =>
    specDigest({ ray: { workerGroups: Object.entries(groups).map(([name, group]) => ({ name, ...group })) } });
  expect(digestOf({ b: large, a: small })).toBe(digestOf({ a: small, b: large }));
  expect(digestOf({ a: large, b: small })).not.toBe(digestOf({ a: small, b: large }));
});

test.for(releases())('the runs that $version stored still have the digests in their status', ({ objects }) => {
  const runs = objects.filter(({ status }) => status?.specDigest);
  expect(runs).not.toEqual([]);
  expect(runs.map(({ spec }) => specDigest(spec))).toEqual(runs.map(({ status }) => status.specDigest));
});
