import { beforeAll, expect, test } from 'vitest';
import { firstOfEach, isWrite } from '../faults/call.js';
import { loseReply } from '../faults/faults.js';
import { ENDLESS, script } from '../faults/kubelet.js';
import { ALL_RESTARTS_MS, type Rig, withRig } from '../faults/rig.js';
import { runLabel, shellRun } from '../harness/index.js';
import { type Falsy, until as poll } from '../harness/until.js';
import { hasNoFinalizer, mlflowRunsOf } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';

beforeAll(() => mlflowServer.start());

const COMPANIONS = ['Service', 'NetworkPolicy', 'ConfigMap', 'ServiceAccount', 'Role', 'RoleBinding'];
/** With those of faults-writes, these are all that the operator's ClusterRole lets it write. */
const WRITES = [
  ...['services', 'networkpolicies', 'configmaps', 'serviceaccounts', 'roles', 'rolebindings', 'runviewers'].flatMap(
    (resource) => [`create ${resource}`, `delete ${resource}`],
  ),
  ...['projectruns', 'configmaps', 'runviewers', 'deployments'].map((resource) => `patch ${resource}`),
  'create deployments',
  'update runviewers/status',
];

const until = (what: string, check: () => Promise<true | Falsy>) => poll(what, check, { timeout: ALL_RESTARTS_MS });

const isEmpty = (rig: Rig, kind: string, labels?: Record<string, string>) =>
  until(`every ${kind} to go`, async () => (await rig.namespace.list(kind, labels)).length === 0);

async function tracked(rig: Rig) {
  const run = await rig.submit(shellRun('tracked', script(0), { tracking: { experiment: rig.namespace.name } }));
  await run.ends('Succeeded/Completed');
  await run.until((trace) => hasNoFinalizer(trace.run.last));
  expect(await mlflowRunsOf(run.trace.run.last)).toMatchObject([{ status: 'FINISHED' }]);
}

async function autoscaled(rig: Rig) {
  const ray = { autoscale: true, workerGroups: [{ name: 'cpu', replicas: 1, maxReplicas: 2 }] };
  const run = await rig.submit(shellRun('autoscaled', ENDLESS, { ray }));
  await run.until(({ status }) => status.ray?.workerGroups?.[0].ready === 1);
  await until('the worker to be published', async () => {
    const published = await rig.namespace.list('ConfigMap', runLabel('autoscaled'));
    return published.some(({ data }) => data.state?.includes(run.trace.running('worker')[0]!.last.metadata.name));
  });
  await run.edit({ cancel: true });
  await run.ends('Cancelled/Cancelled');
  for (const kind of COMPANIONS) await isEmpty(rig, kind, runLabel('autoscaled'));
}

async function viewed(rig: Rig) {
  const viewers = () => rig.namespace.list('RunViewer');
  const tensorboard = { logdir: 's3://logs' };
  const runs = [];
  for (const name of ['first', 'second']) runs.push(await rig.submit(shellRun(name, script(0), { tensorboard })));
  await until('one ready viewer for both', async () => {
    const [viewer, ...others] = await viewers();
    return others.length === 0 && viewer?.status.phase === 'Ready' && viewer.metadata.ownerReferences.length === 2;
  });
  await rig.namespace.patch('RunViewer', (await viewers())[0].metadata.name, { spec: { expiresAfter: '1s' } });
  await until('it to be scaled down', async () => (await rig.namespace.list('Deployment'))[0].spec.replicas === 0);
  for (const run of runs) {
    await run.ends('Succeeded/Completed');
    await run.edit({ tensorboard: null });
  }
  for (const kind of ['RunViewer', 'Deployment']) await isEmpty(rig, kind);
}

test.concurrent.for(['before', 'after'])("SIGKILL %s every kind of a feature's write breaks no promise", (moment) =>
  withRig(async (rig) => {
    const replica = await rig.replica({ args: ['--tracking-uri', mlflowServer.url] });
    const { seen, matches } = firstOfEach((call) => {
      const kind = `${call.verb} ${call.resource}`;
      return isWrite(call) && WRITES.includes(kind) && kind;
    });
    const kill = () => replica.kill();
    replica.proxy.always(matches, moment === 'before' ? kill : loseReply(kill));
    void replica.supervise();

    await Promise.all([tracked(rig), autoscaled(rig), viewed(rig)]);
    expect(WRITES.filter((kind) => !seen.has(kind))).toEqual([]);
  }, ALL_RESTARTS_MS),
);
