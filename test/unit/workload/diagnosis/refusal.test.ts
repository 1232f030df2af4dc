import { expect, test } from 'vitest';
import { whyRefused } from '../../../../src/workload/diagnosis/refusal.js';

test.each([
  [
    'pods "a-x1" is forbidden: exceeded quota: gpus, requested: requests.cpu=2,pods=1, used: requests.cpu=1,pods=3, limited: requests.cpu=2,pods=3',
    'QuotaExceeded',
    'quota "gpus" has no room for requests.cpu=2,pods=1; its limit is requests.cpu=2,pods=3',
  ],
  [
    'pods "a-x1" is forbidden: failed quota: q: must specify limits.cpu for: main',
    'QuotaExceeded',
    'failed quota: q: must specify limits.cpu for: main',
  ],
  [
    'pods "a-" is forbidden: error looking up service account ns/sa: serviceaccount "sa" not found',
    'ConfigError',
    'the pod cannot be created: serviceaccount "sa" not found',
  ],
  [
    'pods "a-" is forbidden: no PriorityClass with name high was found',
    'ConfigError',
    'the pod cannot be created: no PriorityClass with name high was found',
  ],
  [
    'pods "a-x1" is forbidden: violates PodSecurity "baseline:latest": privileged',
    'AdmissionDenied',
    'violates PodSecurity "baseline:latest": privileged',
  ],
  [
    'admission webhook "w.example" denied the request: \n\nno \u001b[31mlatest\n',
    'AdmissionDenied',
    'admission webhook "w.example" denied the request: no latest',
  ],
  [
    'Internal error occurred: failed calling webhook "w.example": refused',
    'AdmissionDenied',
    'failed calling webhook "w.example": refused',
  ],
])('%s', (said, reason, message) => {
  expect(whyRefused(said)).toEqual({ reason, message });
});

test.each([
  'jobs.batch is forbidden: User "operator" cannot create resource "jobs"',
  'etcdserver: request timed out',
  'Job.batch "a" is invalid: spec.parallelism: Invalid value: -1',
])('is no refusal by admission: %s', (said) => {
  expect(whyRefused(said)).toBeUndefined();
});

test('a webhook cannot fill status', () => {
  expect(whyRefused(`admission webhook "w" denied the request: ${'😀'.repeat(500_000)}`)?.message).toMatch(
    /^.{600}…$/u,
  );
});
