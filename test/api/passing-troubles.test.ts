import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { calls } from '../faults/call.js';
import { refuse, reset } from '../faults/faults.js';
import { FaultProxy } from '../faults/proxy.js';
import { freePort, type Namespace, shellRun, until, useNamespace } from '../harness/index.js';

let proxy: FaultProxy;
beforeAll(async () => {
  proxy = await FaultProxy.start();
});
afterAll(() => proxy.close());
const ns = useNamespace({ operator: () => ({ server: proxy.url }), others: 2 });

/** The run waits and says why for as long as the trouble lasts, then gets its one Job and forgets the trouble. */
async function expectToOutlast(where: Namespace, name: string, message: RegExp, endTrouble: () => unknown) {
  await where.create(shellRun(name, 'true'));
  const { status } = await where.waitForRun(name, (run) => message.test(run.status.message));
  expect(status.phase).toBe('Pending');
  expect(await where.jobs(name)).toEqual([]);

  await endTrouble();
  const recovered = await where.waitForRun(name, (run) => run.status.jobName && !message.test(run.status.message));
  expect(recovered.status).toMatchObject({ phase: 'Pending', reason: 'Starting' });
  expect(await where.jobs(name)).toHaveLength(1);
  return status;
}

describe.concurrent('a run shows and outlasts', () => {
  test.each([
    ['http-500', refuse(500), /Internal Server Error/],
    ['http-503', refuse(503), /Service Unavailable/],
    ['http-429', refuse(429), /Too Many Requests/],
    ['a-reset-connection', reset, /cannot reach .*(other side closed|ECONNRESET)/],
  ])('%s', async (name, fault, message) => {
    await expectToOutlast(ns, name, message, proxy.always(calls('create', 'jobs', name), fault));
  });

  test('a quota on Jobs', async () => {
    const where = ns.others[0]!;
    await where.create({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'no-jobs' },
      spec: { hard: { 'count/jobs.batch': '0' } },
    });
    await where.waitFor('ResourceQuota', 'no-jobs', (quota) => quota.status.used);
    const status = await expectToOutlast(where, 'over-quota', /quota "no-jobs"/, () =>
      where.delete('ResourceQuota', 'no-jobs'),
    );
    expect(status.reason).toBe('QuotaExceeded');
  });

  test('a webhook that is down', async ({ onTestFinished }) => {
    const where = ns.others[1]!;
    const webhook = {
      name: 'down.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { url: `https://127.0.0.1:${await freePort()}/` },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': where.name } },
      rules: [{ apiGroups: ['batch'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['jobs'] }],
    };
    const kind = 'ValidatingWebhookConfiguration';
    const remove = () => where.delete(kind, where.name);
    await where.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind,
      metadata: { name: where.name },
      webhooks: [webhook],
    });
    onTestFinished(remove);
    const probe = ['create', 'job', 'probe', '--image=busybox', '--dry-run=server'];
    await until('the webhook to be in force', async () => (await where.kubectl(probe, { reject: false })).failed);
    await expectToOutlast(where, 'unadmitted', /down\.example\.com/, remove);
  });
});
