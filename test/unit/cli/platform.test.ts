import { expect, test } from 'vitest';
import { architecturesFor, platformFor } from '../../../src/cli/submit/platform.js';

const node = (architecture: string, pool: string, taint?: string): any => ({
  metadata: { labels: { 'kubernetes.io/arch': architecture, pool } },
  spec: { taints: taint ? [{ key: taint, effect: 'NoSchedule' }] : undefined },
});
const mixed = [node('amd64', 'cpu'), node('arm64', 'grace', 'gpu')];

test.each([
  ['the nodes that take any pod', {}, ['amd64']],
  ['those of its pool', { nodeSelector: { pool: 'grace' } }, ['arm64']],
  ['those whose taint it tolerates too', { tolerations: [{ key: 'gpu' }] }, ['amd64', 'arm64']],
  ['the others, if its pool has scaled to zero', { nodeSelector: { pool: 'spot' } }, ['amd64']],
])('a run can land on %s', (_, pod, expected) => {
  expect(architecturesFor(pod, mixed)).toEqual(expected);
});

test("the platform is the template's, else the nodes', else amd64", async () => {
  const listing = (list: () => Promise<unknown>) => () => Promise.resolve({ client: { list } } as any);
  const forbidden = listing(() => Promise.reject(new Error('nodes is forbidden')));
  const jobTemplate = { spec: { template: { spec: { nodeSelector: { 'kubernetes.io/arch': 'arm64' } } } } };
  expect(await platformFor({ jobTemplate }, forbidden)).toBe('linux/arm64');
  expect(
    await platformFor(
      {},
      listing(() => Promise.resolve([node('arm64', 'laptop')])),
    ),
  ).toBe('linux/arm64');
  expect(await platformFor({}, forbidden)).toBe('linux/amd64');

  const arm = { matchExpressions: [{ key: 'kubernetes.io/arch', operator: 'In', values: ['arm64'] }] };
  const requiring = (...nodeSelectorTerms: object[]) => {
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    return platformFor({ jobTemplate: { spec: { template: { spec: { affinity } } } } }, forbidden);
  };
  expect([await requiring(arm, arm), await requiring(arm, {})]).toEqual(['linux/arm64', 'linux/amd64']);
});
