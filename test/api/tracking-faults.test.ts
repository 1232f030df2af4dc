import { afterAll, beforeAll, describe, test } from 'vitest';
import { BUSYBOX, condition, projectRun, shellRun, standInKubelet, until, useNamespace } from '../harness/index.js';
import { ROOT } from '../harness/paths.js';
import { type Call, startMlflowProxy } from '../support/mlflow-proxy.js';
import {
  hasNoFinalizer,
  mlflow,
  mlflowRun,
  mlflowRunsOf,
  trackedIn,
  untrackedFor,
  variablesOf,
} from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';

const proxy = await startMlflowProxy();
let trackingUri = proxy.url;
beforeAll(() => mlflowServer.start());
afterAll(() => proxy.stop());
const ns = useNamespace({
  operator: () => ({
    args: ['--tracking-deletion-timeout', '2s'],
    env: {
      PROJECTRUN_TRACKING_URI: undefined,
      MLFLOW_TRACKING_URI: trackingUri,
      MLFLOW_HTTP_REQUEST_TIMEOUT: '3600',
      NODE_OPTIONS: `--import=${ROOT}/test/faults/leap.mjs`,
    },
  }),
});
let kubelet: ReturnType<typeof standInKubelet>;
beforeAll(() => void (kubelet = standInKubelet(ns, { confirmDeletions: false })));

/** The first call for such a run names its experiment, and the one that creates it names the run. */
const mark = (name: string) => `${ns.name}-${name}`;
const tracked = (name: string) => shellRun(name, 'true', { tracking: { experiment: mark(name), runName: mark(name) } });

async function running(name: string) {
  await ns.create(tracked(name));
  const pod = await kubelet.start(name);
  const { run, record } = await trackedIn(ns, name, 'Running');
  return { pod, runId: record.run_id, words: [run.metadata.uid, record.run_id] };
}

/** Hands the run's first `runs/create` to `fault`. */
function onCreate(name: string, fault: (call: Call) => Promise<'reset' | 'silence'>) {
  const lift = proxy.intercept([mark(name)], (call) => {
    if (call.endpoint !== 'runs/create') return undefined;
    lift();
    return fault(call);
  });
}

describe.concurrent('a bad connection', () => {
  test('a lost reply to the creation makes no second run', async ({ expect }) => {
    onCreate('lost', (call) => call.forward().then(() => 'reset'));
    await ns.create(tracked('lost'));
    await kubelet.nextPod('lost');
    const { run, record } = await trackedIn(ns, 'lost', 'Pending');
    expect(ns.history('lost').some(untrackedFor('Unreachable'))).toBe(true);
    expect((await mlflowRunsOf(run)).map(({ run_id }) => run_id)).toEqual([record.run_id]);
  });

  test('a creation that arrives late is deleted, and a copy made by the user is not', async ({ expect }) => {
    let late: Call | undefined;
    onCreate('late', (call) => Promise.resolve((late = call)).then(() => 'reset'));
    const { pod, runId } = await running('late');
    await late!.forward();
    const { experiment_id, tags } = await mlflowRun(runId);
    const copied = [{ key: 'projectrun.dev/uid', value: tags['projectrun.dev/uid'] }];
    await mlflow('runs/create', { experiment_id, run_name: 'copy', start_time: Date.now(), tags: copied });

    await kubelet.finish(pod);
    const records = await mlflowRunsOf((await trackedIn(ns, 'late', 'Succeeded')).run);
    const found = records.map((each) => `${each.run_id === runId ? 'ours' : each.run_name}: ${each.lifecycle_stage}`);
    expect(found.sort()).toEqual(['copy: active', 'ours: active', `${mark('late')}: deleted`]);
  });

  test('a new run waits for MLflow and says why', async ({ expect }) => {
    const lift = proxy.intercept([mark('waits')], () => ({ status: 503, body: 'no healthy upstream' }));
    await ns.create(tracked('waits'));
    const { status } = await ns.waitForRun('waits', untrackedFor('Unreachable'));
    expect(status).toMatchObject({ phase: 'Pending', reason: 'WaitingForTracking' });
    expect(status.message).toBe(`MLflow at ${proxy.url} answers HTTP 503: check the server and its database`);

    const tries = () => proxy.calls.filter(({ text }) => text.includes(mark('waits'))).length;
    const [before, { metadata }] = [tries(), await ns.get('ProjectRun', 'waits')];
    await until('two more tries', () => tries() >= before + 2);
    expect((await ns.get('ProjectRun', 'waits')).metadata.resourceVersion).toBe(metadata.resourceVersion);
    expect(await ns.jobs('waits')).toEqual([]);
    lift();
    expect(variablesOf(await kubelet.nextPod('waits')).MLFLOW_TRACKING_URI).toBe(proxy.url);
  });

  test('a running one finishes, and MLflow catches up with the true end time', async ({ expect }) => {
    const { pod, words } = await running('catches-up');
    const lift = proxy.intercept(words, () => 'reset');
    await kubelet.finish(pod, { exitCode: 1 });
    await ns.waitForRun('catches-up', 'Failed');
    await ns.waitForRun('catches-up', untrackedFor('Unreachable'));
    lift();
    const { run, record } = await trackedIn(ns, 'catches-up', 'Failed');
    expect(record).toMatchObject({ status: 'FAILED', end_time: Date.parse(run.status.finishTime) });
  });

  test('refused tags do not keep the ending from MLflow', async ({ expect }) => {
    const { pod, runId } = await running('refused');
    const refusal = { status: 400, body: '{"error_code": "INVALID_PARAMETER_VALUE", "message": "no such tag"}' };
    proxy.intercept([runId], ({ endpoint }) => (endpoint === 'runs/log-batch' ? refusal : undefined));
    await kubelet.finish(pod, { exitCode: 1 });
    await ns.waitForRun('refused', 'Failed');
    const run = await ns.waitForRun('refused', hasNoFinalizer);
    expect(condition(run, 'Tracked')).toMatchObject({
      status: 'False',
      reason: 'ValuesRefused',
      message: expect.stringContaining('no such tag'),
    });
    expect(await mlflowRun(runId)).toMatchObject({ status: 'FAILED', end_time: Date.parse(run.status.finishTime) });
  });

  test('a run cancelled before MLflow heard of it is recorded later', async ({ expect }) => {
    const lift = proxy.intercept([mark('unheard')], () => 'reset');
    await ns.create(tracked('unheard'));
    await ns.waitForRun('unheard', untrackedFor('Unreachable'));
    await ns.patch('ProjectRun', 'unheard', { spec: { cancel: true } });
    await ns.waitForRun('unheard', 'Cancelled');
    lift();
    expect((await trackedIn(ns, 'unheard', 'Cancelled')).record.status).toBe('KILLED');
  });

  test('deletion gives up on MLflow', async ({ expect }) => {
    const { pod, runId, words } = await running('gives-up');
    proxy.intercept(words, () => 'reset');
    await kubelet.finish(pod);
    await ns.waitForRun('gives-up', untrackedFor('Unreachable'));
    await ns.delete('ProjectRun', 'gives-up');
    await ns.waitForGone('ProjectRun', 'gives-up');
    expect((await mlflowRun(runId)).status).toBe('RUNNING');
    await until('the warning', async () => (await ns.operatorLog()).includes(runId));
  });

  test('deletion gives up on a pod that never stops, and still writes KILLED', async ({ expect }) => {
    const { runId } = await running('dead-node');
    await ns.delete('ProjectRun', 'dead-node');
    await ns.waitForGone('ProjectRun', 'dead-node');
    expect((await mlflowRun(runId)).status).toBe('KILLED');
  });

  test("explains the server's refusal of a host name", async ({ expect }) => {
    proxy.intercept([mark('host')], (call) => call.forward({ host: 'mlflow.mlflow.svc:5000' }));
    await ns.create(tracked('host'));
    const { status } = await ns.waitForRun('host', untrackedFor('HostNotAllowed'));
    expect(status.message).toContain(`add ${new URL(proxy.url).host} to the server's --allowed-hosts`);
    await ns.delete('ProjectRun', 'host');
    await ns.waitForGone('ProjectRun', 'host');
  });
});

test('a slow MLflow does not fail the liveness probe, in a long request or after several', async ({ expect }) => {
  const { pod, words } = await running('slow');
  const held: (() => void)[] = [];
  const lift = proxy.intercept(words, () => new Promise((resolve) => held.push(() => resolve(undefined))));
  await kubelet.finish(pod);
  for (const index of [0, 1, 2]) {
    const answer = await until('the next request', () => held[index]);
    // A quarter of an hour passes for the operator, which has seen the signal by the time that it answers twice.
    process.kill(ns.operator.pid, 'SIGUSR2');
    await ns.metrics();
    expect((await fetch(`${ns.operator.url}/healthz`)).status).toBe(200);
    answer();
  }
  lift();
  expect((await trackedIn(ns, 'slow', 'Succeeded')).record.status).toBe('FINISHED');
});

describe('a restart', () => {
  test('logs the parameters that the program did not, for a run that ended meanwhile', async ({ expect }) => {
    const project = { entryPoint: 'a.py', parameters: { rate: '1e-3', seed: '7', early: '1' } };
    await ns.create(projectRun('spelt', { image: BUSYBOX, project, tracking: {} }));
    const pod = await kubelet.start('spelt');
    const { run_id } = (await trackedIn(ns, 'spelt', 'Running')).record;
    // The second is as version 0.1.0 left it, which logged them before the start.
    await mlflow('runs/log-batch', {
      run_id,
      params: [
        { key: 'rate', value: '0.001' },
        { key: 'early', value: '1' },
      ],
    });
    await ns.operator.stop('SIGKILL');
    await kubelet.finish(pod, { exitCode: 1 });
    await ns.startOperator();
    expect((await trackedIn(ns, 'spelt', 'Failed')).record.params).toEqual({ rate: '0.001', seed: '7', early: '1' });
  });

  test('makes no call and no write for runs at rest', async ({ expect }) => {
    const resting = [await running('rests'), await running('rested')];
    await kubelet.finish(resting[1]!.pod);
    await ns.waitForRun('rested', hasNoFinalizer);
    const versions = () =>
      Promise.all(['rests', 'rested'].map(async (name) => (await ns.get('ProjectRun', name)).metadata.resourceVersion));
    const before = await versions();
    proxy.calls.length = 0;

    await ns.restartOperator('SIGKILL');
    // Both queues take keys in order, so the old runs have had their turn once a new one is through.
    await running('witness');
    const words = resting.flatMap((each) => each.words);
    expect(proxy.calls.filter(({ text }) => words.some((word) => text.includes(word)))).toEqual([]);
    expect(await versions()).toEqual(before);
  });

  test('while MLflow hangs loses nothing, and untracked runs never notice', async ({ expect }) => {
    const { pod, words } = await running('ends');
    let hung = 0;
    const hang = () => (hung++, 'silence' as const);
    onCreate('crashes', (call) => call.forward().then(hang));
    await ns.create(tracked('crashes'));
    const lift = proxy.intercept([...words, mark('hangs')], hang);
    await kubelet.finish(pod);
    await until('the creation and the ending to hang', () => hung === 2);
    // More than the operator has reconciles at a time.
    await Promise.all(Array.from({ length: 24 }, (_, index) => ns.create(tracked(`hangs-${index}`))));
    await ns.waitForRun('hangs-23', { reason: 'WaitingForTracking' });

    await ns.create(shellRun('untracked', 'true'));
    const untrackedPod = await kubelet.start('untracked');
    await kubelet.finish(untrackedPod);
    expect(condition(await ns.waitForRun('untracked', 'Succeeded'), 'Tracked')).toBeUndefined();
    expect(ns.history('untracked').every(hasNoFinalizer)).toBe(true);
    expect(variablesOf(untrackedPod)).toEqual({ PROJECTRUN_ATTEMPT: '1', PROJECTRUN_OUTPUTS: '/dev/termination-log' });

    lift();
    await ns.restartOperator('SIGKILL');
    expect((await trackedIn(ns, 'ends', 'Succeeded')).record.status).toBe('FINISHED');
    expect(await mlflowRunsOf((await trackedIn(ns, 'crashes', 'Pending')).run)).toHaveLength(1);
  });

  test('with no server fails new tracked runs, and lets a running one finish', async ({ expect }) => {
    const { pod } = await running('survives');
    trackingUri = '';
    await ns.restartOperator();
    await ns.create(tracked('serverless'));
    const { status } = await ns.waitForRun('serverless', { phase: 'Failed', reason: 'TrackingNotConfigured' });
    expect(status.message).toContain('--tracking-uri or MLFLOW_TRACKING_URI');
    await kubelet.finish(pod);
    await ns.waitForRun('survives', 'Succeeded');
    expect(condition(await ns.waitForRun('survives', hasNoFinalizer), 'Tracked').reason).toBe('TrackingNotConfigured');
  });
});
