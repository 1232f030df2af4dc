import { describe, expect, test } from 'vitest';
import { BUSYBOX, projectRun, standInKubelet, useNamespace } from '../harness/index.js';
import { argoHealth } from '../support/argocd.js';
import { driveTo, phases } from '../support/phases.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns, { confirmDeletions: false });

// With what a round trip could change: nulls, empty maps, numbers for quantities, and a quantity that is not canonical.
const manifest = (name: string) =>
  projectRun(name, {
    image: BUSYBOX,
    command: ['train'],
    env: [{ name: 'EMPTY', value: '' }],
    resources: { limits: { cpu: 1, memory: '1024Mi' } },
    jobTemplate: {
      metadata: { creationTimestamp: null },
      spec: { template: { spec: { securityContext: {}, containers: [{ name: 'main', resources: {} }] } } },
    },
  });

const identities = (objects: any[]) => objects.map(({ metadata }) => metadata.uid);
const health = { Suspended: 'Suspended', Succeeded: 'Healthy', Failed: 'Degraded', Cancelled: 'Degraded' } as any;

describe.concurrent.for(['client', 'server'])('%s-side apply', (side) => {
  const apply = (names: string[]) =>
    ns.kubectl(['apply', `--server-side=${side === 'server'}`, '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: names.map(manifest) }),
    });

  test('changes nothing in any phase', async () => {
    const names = phases.map((phase) => `${side}-${phase.toLowerCase()}`);
    await apply(names);
    const before = await Promise.all(names.map((name, i) => driveTo(ns, kubelet, name, phases[i]!)));
    const ownJobs = async () => identities((await Promise.all(names.map((name) => ns.jobs(name)))).flat());
    const jobs = await ownJobs();

    await apply(names);
    await apply(names);
    for (const { metadata, spec, status } of before) {
      const after = await ns.get('ProjectRun', metadata.name);
      expect(after).toMatchObject({ metadata: { uid: metadata.uid, generation: metadata.generation } });
      expect(after.spec).toEqual(spec);
      expect(after.status).toMatchObject({ phase: status.phase, jobName: status.jobName });
      expect((await argoHealth(after)).status).toBe(health[status.phase] ?? 'Progressing');
    }
    expect(jobs).toEqual(expect.arrayContaining(await ownJobs()));
  });

  test('keeps its ownership of what it applied, whatever status is written', async () => {
    const run = manifest(`${side}-owned`);
    run.metadata = { ...run.metadata, labels: { team: 'vision' }, annotations: { note: 'kept' } };
    const args = ['apply', `--server-side=${side === 'server'}`, '--show-managed-fields', '-o=json', '-f', '-'];
    const applied = JSON.parse((await ns.kubectl(args, { input: JSON.stringify(run) })).stdout).metadata;
    await driveTo(ns, kubelet, applied.name, 'Succeeded');

    const { managedFields, annotations } = (await ns.get('ProjectRun', applied.name)).metadata;
    expect(annotations).toEqual(applied.annotations);
    expect(managedFields).toEqual(expect.arrayContaining(applied.managedFields));
    const ours = managedFields.filter(({ manager }: any) => manager === 'projectrun');
    expect(ours.flatMap(({ fieldsV1 }: any) => Object.keys(fieldsV1))).toEqual(['f:status']);
  });

  test('does not run again what has been cleaned up, or what was cancelled by hand and reverted', async () => {
    const [tidied, reverted] = [`${side}-tidied`, `${side}-reverted`];
    await apply([tidied, reverted]);
    await Promise.all([driveTo(ns, kubelet, tidied, 'Succeeded'), driveTo(ns, kubelet, reverted, 'Cancelled')]);
    await ns.patch('ProjectRun', tidied, { spec: { ttlAfterFinished: '0s' } });
    for (const name of [tidied, reverted])
      await ns.waitForList('Job', { 'projectrun.dev/run': name }, (jobs) => jobs.length === 0);
    await ns.patch('ProjectRun', tidied, { spec: { ttlAfterFinished: null } });
    await ns.patch('ProjectRun', reverted, { spec: { cancel: false } });

    await apply([tidied, reverted]);
    await ns.waitForRun(tidied, { phase: 'Succeeded', observedGeneration: 3 });
    await ns.waitForRun(reverted, { phase: 'Cancelled', observedGeneration: 3 });
    expect([...(await ns.jobs(tidied)), ...(await ns.jobs(reverted))]).toEqual([]);
  });
});
