import { beforeAll, expect, test } from 'vitest';
import { mayNeedEnvironment } from '../../src/features/environment/recipe.js';
import { RESOLVE } from '../../src/features/environment/resolve.js';
import { condition, runLabel, shellRun, standInKubelet, useNamespace } from '../harness/index.js';
import { CODE, isKustomization, manualBlocks, runAround } from '../support/manual.js';
import { configMap } from '../support/source-objects.js';
import { viewerLabel } from '../support/viewers.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);

const blocks = manualBlocks().filter(({ block }) => !isKustomization(block));
const whole = blocks.filter(({ block }) => block.kind);
const statuses = blocks.filter(({ block }) => !block.kind && block.status);
const parts = blocks.filter(({ block }) => !block.kind && !block.status);

beforeAll(() => ns.create(configMap(CODE, { 'train.py': 'print()' })));

/** Follows a run to its Job, or to the step that needs a real repository, registry or MLflow. */
async function expectTaken({ metadata: { name }, spec }: any) {
  const reaches = async (check: (status: any) => unknown) => {
    const { status } = await ns.waitForRun(name, (run) => run.status.finishTime ?? check(run.status));
    expect(status.phase, status.message).toBe('Pending');
    expect(status.warnings).toBeUndefined();
    return status;
  };
  if (spec.needs) return reaches(({ reason }) => reason === 'WaitingForRun');
  if (spec.source?.git) {
    await reaches(({ reason }) => reason === 'Preparing');
    await ns.waitForList('Job', { ...runLabel(name), 'projectrun.dev/role': 'prepare' }, (jobs) => jobs.length === 1);
    // What comes next depends on the repository's MLproject.
    if (spec.project) return;
    await kubelet.finish(await kubelet.nextPod(name, 'prepare'), { message: 'c'.repeat(40) });
  }
  if (mayNeedEnvironment(spec) && !spec.build) {
    await reaches(({ reason }) => reason === 'Installing');
    return ns.waitForList('Job', runLabel(name), (jobs) => jobs.some((job) => job.metadata.name.endsWith(RESOLVE)));
  }
  // Another file may have started the MLflow server.
  if (spec.tracking) return reaches(({ reason, jobName }) => reason === 'WaitingForTracking' || jobName);
  if (spec.tensorboard) await reaches(({ tensorboard }) => tensorboard?.viewer);
  const jobOf = (status: any) => (spec.build ? status.build?.jobName : status.jobName);
  await ns.waitFor('Job', jobOf(await reaches(jobOf)));
}

test("the manual's blocks are found", () => {
  expect(whole.length).toBeGreaterThanOrEqual(9);
  expect(parts.length).toBeGreaterThanOrEqual(9);
  expect(statuses).not.toEqual([]);
});

test.concurrent.for(whole)('the manifest at $name is taken', async ({ name, block }) => {
  const object = await ns.create({ ...block, metadata: { ...block.metadata, name } });
  if (block.kind === 'ProjectRun') await expectTaken(object);
  if (block.kind === 'RunSweep') {
    const first = await ns.waitFor('ProjectRun', `${name}-1`);
    await expectTaken(first);
    expect((await ns.get('RunSweep', name)).status.warnings).toBeUndefined();
  }
  if (block.kind === 'RunSchedule') {
    const ready = condition(await ns.waitFor('RunSchedule', name, (each) => condition(each, 'Ready')), 'Ready');
    expect(ready.status, ready.message).toBe('True');
  }
  if (block.kind === 'RunViewer') {
    const { status } = await ns.waitFor('RunViewer', name, (viewer) => viewer.status.phase);
    expect(status.phase, status.message).toBe('Pending');
    await ns.waitForList('Deployment', viewerLabel(name), (deployments) => deployments.length === 1);
  }
});

test.concurrent.for(parts)('the part of a run at $name is taken', async ({ name, block }) => {
  await expectTaken(await ns.create(runAround(name, block)));
});

test.concurrent.for(statuses)('the status at $name fits the schema', async ({ name, block }) => {
  await ns.create(shellRun(name, 'train', { suspend: true }));
  expect(await ns.patch('ProjectRun', name, block, 'status?dryRun=All&fieldValidation=Strict')).toMatchObject(block);
});
