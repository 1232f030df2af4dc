import { expect, test } from 'vitest';
import { childName } from '../../src/controller/children.js';
import { BUSYBOX, projectRun, useNamespace } from '../harness/index.js';

const ns = useNamespace();

const RBAC = 'rbac.authorization.k8s.io';
const strangers = [
  { apiVersion: 'v1', kind: 'ServiceAccount' },
  { apiVersion: 'v1', kind: 'ConfigMap', data: { mine: 'yes' } },
  { apiVersion: `${RBAC}/v1`, kind: 'Role', rules: [] },
  { apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', roleRef: { apiGroup: RBAC, kind: 'Role', name: 'other' } },
];

test.concurrent.for(strangers)(
  "someone's $kind with the autoscaler's name is left alone, and holds the run",
  async (stranger) => {
    const { kind } = stranger;
    const name = kind.toLowerCase();
    // The run waits for its template, which leaves time to take a name that follows from its UID.
    const ray = { autoscale: true, workerGroups: [{ name: 'cpu', maxReplicas: 1 }] };
    const run = await ns.create(projectRun(name, { templateRef: { name }, ray }));
    const taken = childName(run, 'autoscaler');
    const theirs = await ns.create({ ...stranger, metadata: { name: taken } });
    const spec = { image: BUSYBOX, command: ['train'] };
    await ns.create({ apiVersion: run.apiVersion, kind: 'ProjectRunTemplate', metadata: { name }, spec });

    const { status } = await ns.waitForRun(name, ({ status }) => status.message?.includes(taken));
    expect(status).toMatchObject({ phase: 'Pending', message: expect.stringContaining(`"${taken}" already exists`) });
    expect(await ns.jobs(name)).toEqual([]);
    expect(await ns.get(kind, taken)).toEqual(theirs);

    await ns.delete(kind, taken);
    await ns.waitForRun(name, ({ status }) => status.jobName);
    expect((await ns.get(kind, taken)).metadata.ownerReferences).toMatchObject([{ uid: run.metadata.uid }]);
  },
);
