import { expect, test } from 'vitest';
import { beforeRun, countsCompute, fitResources } from '../../../src/workload/limits.js';

const usual = { requests: { cpu: '100m', memory: '256Mi' } };
const generous = { cpu: '2', memory: '4Gi', 'ephemeral-storage': '50Gi' };
const main = { name: 'main', resources: { limits: { cpu: '250m', memory: '200Mi' } } };

function fit({ range, quota, used, pod = {}, resources = usual }: any) {
  const limits: any = {
    ranges: range ? [{ spec: { limits: [{ type: 'Container', ...range }] } }] : [],
    quotas: quota ? [{ spec: quota, status: { used } }] : [],
  };
  const container = { name: 'build', resources };
  fitResources(container, pod, { usual, generous, share: beforeRun(main, limits) }, limits);
  return container.resources;
}

// The API server copies a maximum into the defaults that are left out.
const upTo = (max: object) => ({ max, default: max, defaultRequest: max });
const large = upTo({ cpu: '32', memory: '128Gi' });

test("a large maximum is a helper's limit only where that costs nothing", () => {
  expect(fit({ range: large })).toEqual({ ...usual, limits: { cpu: '32000m', memory: '128Gi' } });
  expect(fit({ range: large, quota: { hard: { 'limits.cpu': '64', 'limits.memory': '256Gi' } } })).toEqual({
    ...usual,
    limits: { cpu: '2000m', memory: '4Gi' },
  });
  expect(fit({ range: { ...large, maxLimitRequestRatio: { cpu: '2', memory: '2' } } })).toEqual({
    requests: { cpu: '500m', memory: '2Gi' },
    limits: { cpu: '1000m', memory: '4Gi' },
  });
  expect(fit({ range: upTo({ 'ephemeral-storage': '100Gi' }) }).requests['ephemeral-storage']).toBe('128Mi');
});

const byClass = (operator: string, values?: string[]) => ({
  scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator, values }] },
});

test.each([
  [{}, {}, true],
  [{ scopes: ['NotTerminating', 'NotBestEffort'] }, {}, true],
  [{ scopes: ['Terminating'] }, {}, false],
  [{ scopes: ['Terminating'] }, { activeDeadlineSeconds: 60 }, true],
  [byClass('In', ['high']), {}, false],
  [byClass('In', ['high']), { priorityClassName: 'high' }, true],
  [byClass('NotIn', ['high']), {}, true],
  [byClass('Exists'), {}, false],
  [byClass('DoesNotExist'), {}, true],
])('whether a quota for %j counts a pod with %j', (scope, pod, isCounted) => {
  const { limits } = fit({ quota: { hard: { 'limits.memory': '512Mi' }, ...scope }, pod });
  expect(limits).toEqual(isCounted ? { memory: '512Mi' } : undefined);
});

test.each([
  ['63Gi', '1Gi'],
  ['64Gi', '4Gi'],
])('with %s of 64Gi in use, a builder gets %s', (used, memory) => {
  const { limits } = fit({ quota: { hard: { 'limits.memory': '64Gi' } }, used: { 'limits.memory': used } });
  expect(limits).toEqual({ memory });
});

test('an amount of zero is an amount', () => {
  expect(fit({ range: { default: { cpu: '1' } }, resources: { requests: { cpu: '0' } } })).toEqual({
    requests: { cpu: '0' },
    limits: { cpu: '1000m' },
  });
  const storage = (amount: string) => ({ 'ephemeral-storage': amount });
  expect(fit({ range: { default: storage('1Gi'), defaultRequest: storage('0') } }).limits).toEqual(storage('1Gi'));
});

test('a quota that only counts objects does not make a viewer wait', () => {
  const counts = (hard: object) => countsCompute({ spec: { hard } } as any);
  expect([counts({ pods: '1500', 'count/jobs.batch': '5000' }), counts({ 'limits.memory': '1Gi' })]).toEqual([
    false,
    true,
  ]);
});
