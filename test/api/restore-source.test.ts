import { beforeAll, expect, test } from 'vitest';
import { projectRun, startOperator, useNamespace } from '../harness/index.js';
import { configMap } from '../support/source-objects.js';

const ns = useNamespace({ others: 1, operator: false });
const restored = ns.others[0]!;
const files = { 'train.sh': 'echo trained' };
const runOf = (name: string, more = {}) =>
  projectRun(name, { image: 'busybox', command: ['./train.sh'], source: { configMap: { name } }, ...more });
let source: object;

beforeAll(async () => {
  const operator = await startOperator({ namespaces: [ns.name] });
  await ns.create(configMap('first', files));
  await ns.create(runOf('first'));
  const stored = (await ns.waitForRun('first', (run) => !!run.status?.jobName)).status;
  source = stored.source;
  await operator.stop();

  // As they were between the copy and the Job. The copy belonged to another UID, and is in no backup.
  await restored.create(configMap('same', files));
  await restored.create(configMap('built', files));
  await restored.create(configMap('changed', { 'train.sh': 'echo other' }));
  const build = { repository: 'registry.example/train' };
  for (const run of [runOf('same'), runOf('built', { build }), runOf('changed'), runOf('missing')]) {
    await restored.create(run);
    const status = { ...stored, jobName: undefined, jobUid: undefined };
    await restored.patch('ProjectRun', run.metadata.name, { status }, 'status');
  }
  const successor = await startOperator({ namespaces: [restored.name] });
  return () => successor.stop();
});

const mountedBy = (job: any) => job.spec.template.spec.volumes.find(({ name }: any) => name === 'projectrun-files');

test.concurrent('a restored run copies its ConfigMap again, and its Job mounts that copy', async () => {
  const { status } = await restored.waitForRun('same', (run) => !!run.status.jobName);
  const { name } = mountedBy(await restored.get('Job', status.jobName)).configMap;
  expect(status.source).toEqual({ ...source, configMap: name });
  expect((await restored.get('ConfigMap', name)).data).toEqual(files);
});

test.concurrent("a restored run's build gets the files", async () => {
  const { status } = await restored.waitForRun('built', (run) => !!run.status.build?.jobName);
  const { name } = mountedBy(await restored.get('Job', status.build.jobName)).configMap;
  expect((await restored.waitFor('ConfigMap', name)).data).toEqual(files);
});

test.concurrent('a restored run does not run other files than those it had', async () => {
  const { status } = await restored.waitForRun('changed', { phase: 'Failed', reason: 'SourceFailed' });
  expect(status.message).toContain('ConfigMap "changed" has changed since the run first copied it');
  expect(status.jobName).toBeUndefined();
});

test.concurrent('a restored run waits for its ConfigMap, and still knows what it held', async () => {
  const { status } = await restored.waitForRun('missing', { phase: 'Pending', reason: 'ConfigError' });
  expect(status.source).toMatchObject(source);
  await restored.create(configMap('missing', files));
  const started = await restored.waitForRun('missing', (run) => !!run.status.jobName);
  expect((await restored.get('ConfigMap', started.status.source.configMap)).data).toEqual(files);
});
