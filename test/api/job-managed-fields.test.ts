import { expect, test } from 'vitest';
import { calls } from '../faults/call.js';
import { before } from '../faults/faults.js';
import { ENDLESS } from '../faults/kubelet.js';
import { type Rig, withRig } from '../faults/rig.js';
import { shellRun, until } from '../harness/index.js';

const theJob = async ({ namespace }: Rig) => (await namespace.list('Job'))[0];
const released = (rig: Rig) =>
  until('the Job to lose its finalizer', async () => {
    const job = await theJob(rig);
    return job && !job.metadata.finalizers && job;
  });

async function applyAnnotations(rig: Rig, annotations: object) {
  const { name } = (await theJob(rig)).metadata;
  return rig.namespace.apply({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name, annotations } });
}

/** Server-side apply takes away what its manager applied before and now leaves out, if that is on record. */
async function expectOwnershipOfNote(rig: Rig) {
  const { annotations } = (await applyAnnotations(rig, { other: 'yes' })).metadata;
  expect(annotations).toEqual({ other: 'yes' });
}

const cancel = (rig: Rig, name: string) => rig.namespace.patch('ProjectRun', name, { spec: { cancel: true } });

test.concurrent('a recorded Job has no managedFields, until somebody applies to it', () =>
  withRig(async (rig) => {
    await (await rig.replica()).start();
    await rig.submit(shellRun('plain', ENDLESS));
    expect((await released(rig)).metadata.managedFields).toBeUndefined();
    await applyAnnotations(rig, { note: 'mine' });
    await expectOwnershipOfNote(rig);
    await cancel(rig, 'plain');
  }),
);

test.concurrent.for([
  ['before it is recorded', calls('update', 'projectruns/status', 'jobUid')],
  ['as its finalizer comes off', calls('patch', 'jobs', 'finalizers')],
] as const)('whoever applies to a Job %s keeps their fields', ([, moment]) =>
  withRig(async (rig) => {
    const replica = await (await rig.replica()).start();
    const applied = replica.proxy.inject(
      moment,
      before(() => applyAnnotations(rig, { note: 'mine' })),
    );
    await rig.submit(shellRun('applied-to', ENDLESS));
    await applied;
    expect((await released(rig)).metadata.annotations).toEqual({ note: 'mine' });
    await expectOwnershipOfNote(rig);
    expect((await rig.namespace.get('ProjectRun', 'applied-to')).status.warnings).toBeUndefined();
    await cancel(rig, 'applied-to');
  }),
);
