import { describe, expect, test } from 'vitest';
import { breakingChanges } from '../../support/crd-compatibility.js';
import { currentCrds, releases } from '../../support/releases.js';

test.for(releases())('the CRDs accept and keep all that those of $version did', ({ crds }) => {
  const current = currentCrds();
  const successor = (crd: any) => current.find(({ metadata }) => metadata.name === crd.metadata.name);
  expect(crds).not.toEqual([]);
  expect(crds.flatMap((crd) => breakingChanges(crd, successor(crd)))).toEqual([]);
});

describe('the comparison', () => {
  const released = currentCrds().find(({ spec }) => spec.names.kind === 'ProjectRun');

  type Change = (parts: { crd: any; spec: any; fields: any; status: any }) => unknown;
  function after(change: Change) {
    const crd = structuredClone(released);
    const { spec, status } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
    change({ crd: crd.spec, spec, fields: spec.properties, status: status.properties });
    return breakingChanges(released, crd);
  }
  const addRule = (schema: any, rule: string) => schema['x-kubernetes-validations'].push({ rule });

  test.for<[string, Change]>([
    ['spec.retries is gone', ({ fields }) => delete fields.retries],
    ['status.conditions[].reason is gone', ({ status }) => delete status.conditions.items.properties.reason],
    ['spec.image: type', ({ fields }) => (fields.image.type = 'integer')],
    ['spec.image: maxLength', ({ fields }) => (fields.image.maxLength = 10)],
    ['spec.image: pattern', ({ fields }) => (fields.image.pattern = '^a')],
    ['spec.retries: minimum', ({ fields }) => (fields.retries.minimum = 1)],
    ['spec.retries: default', ({ fields }) => (fields.retries.default = 0)],
    ['spec: required', ({ spec }) => (spec.required = ['image'])],
    ['status.phase: enum', ({ status }) => status.phase.enum.pop()],
    ['status.reason: enum', ({ status }) => (status.reason.enum = ['Completed'])],
    ['spec.command: x-kubernetes-list-type', ({ fields }) => (fields.command['x-kubernetes-list-type'] = 'set')],
    [
      'spec.jobTemplate: x-kubernetes-pre',
      ({ fields }) => delete fields.jobTemplate['x-kubernetes-preserve-unknown-fields'],
    ],
    [
      'spec.jobTemplate.later took any',
      ({ fields }) => (fields.jobTemplate.properties = { ...fields.jobTemplate.properties, later: {} }),
    ],
    [
      'spec.resources: additionalProperties',
      ({ fields }) => (fields.resources.additionalProperties = { type: 'string' }),
    ],
    ['spec has a new rule', ({ spec }) => addRule(spec, 'has(self.timeout)')],
    ['rule: has(self.later)', ({ spec, fields }) => [(fields.later = {}), addRule(spec, 'has(self.later)')]],
    ['lost a name', ({ crd }) => (crd.names.shortNames = [])],
    ['no longer served', ({ crd }) => (crd.versions[0].served = false)],
    ['lost a selectable field', ({ crd }) => delete crd.versions[0].selectableFields],
    ['lost a subresource', ({ crd }) => delete crd.versions[0].subresources],
  ])('finds: %s', ([message, change]) => {
    expect(after(change)).toEqual([expect.stringContaining(message)]);
  });

  test('allows a new optional field with its own rules, a new phase, a wider limit and new prose', () => {
    const breaks = after(({ spec, fields, status }) => {
      fields.later = { type: 'string', 'x-kubernetes-validations': [{ rule: 'self == oldSelf' }] };
      spec['x-kubernetes-validations'].at(-1).rule += ' && has(self.later) == has(oldSelf.later)';
      addRule(spec, '!(has(self.ray) && has(self.later))');
      addRule(spec, '!has(self.later) || has(self.source)');
      status.phase.enum.push('Later');
      fields.retries.minimum = -1;
      fields.image.description = 'Reworded.';
    });
    expect(breaks).toEqual([]);
  });
});
