import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { condition, runLabel, shellRun, standInKubelet, until, useNamespace } from '../harness/index.js';
import { startLogNode } from '../support/log-node.js';
import { startMlflowProxy } from '../support/mlflow-proxy.js';
import { mlflow, mlflowRun, trackedIn, untrackedFor, variablesOf } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';

const [node, proxy] = [await startLogNode(), await startMlflowProxy()];
beforeAll(() => mlflowServer.start());
afterAll(() => {
  node.stop();
  proxy.stop();
});
const ns = useNamespace({ operator: { env: { PROJECTRUN_TRACKING_URI: proxy.url } } });
let kubelet: ReturnType<typeof standInKubelet>;
beforeAll(() => void (kubelet = standInKubelet(ns, { node: node.name })));

async function next(name: string) {
  const pod = await kubelet.start(name);
  const [log, runId] = [node.logOf(pod.metadata.name), variablesOf(pod).MLFLOW_RUN_ID];
  const exit = (how = {}) => (log.end(), kubelet.finish(pod, how));
  let clock = 0;
  /** Logs `[step, value]` pairs, each later than the last. */
  const report = async (key: string, ...points: [number, number | string][]) => {
    const metrics = points.map(([step, value]) => ({
      key,
      step,
      value,
      timestamp: (clock = Math.max(clock + 1, Date.now())),
    }));
    while (metrics.length > 0) await mlflow('runs/log-batch', { run_id: runId, metrics: metrics.splice(0, 1000) });
  };
  return { pod, log, runId, exit, report };
}

async function start(name: string, spec: object, metadata?: object) {
  await ns.create(shellRun(name, 'train', { tracking: {}, ...spec }, metadata));
  return next(name);
}

const shows = (name: string, loss: object) =>
  ns.waitForRun(name, ({ status }) => expect.objectContaining(loss).asymmetricMatch(status.metrics?.loss ?? {}));

async function ending(name: string) {
  await ns.waitForRun(name, 'Succeeded');
  return until('the record', () => ns.history(name).find(({ status }) => status.phase === 'Succeeded')?.status);
}

const down = () => ({ status: 503, body: '' });

describe.concurrent("MLflow's metrics", () => {
  test('win over the log for a name that it has, and are exact at the end', async () => {
    const { log, report, exit } = await start('both', { metrics: { names: ['loss', 'acc', 'lr'], totalSteps: 10 } });
    log.print('loss=100 lr=0.1');
    await report('loss', [1, 3], [2, 0.5], [4, 1]);
    const { status: live } = await shows('both', { last: 1, min: 0.5, max: 3, source: 'MLflow' });
    expect(live.progress).toMatchObject({ step: 4, percent: 40 });

    await report('loss', [5, 'Infinity'], [6, 0.25], [7, 'NaN']);
    await report('acc', [0, 0.5], [0, 0.75]);
    await exit();
    const { metrics, warnings } = await ending('both');
    expect(metrics).toMatchObject({
      loss: { nonFinite: 'NaN', min: 0.25, max: 3, count: 6, nonFiniteCount: 2 },
      acc: { last: 0.75, curve: { steps: [1, 2] } },
      lr: { last: 0.1, source: 'Log' },
    });
    expect(warnings).toBeUndefined();
  });

  test('with no step take nothing from the progress or the curve', async () => {
    const { log, report, exit } = await start('stepless', { metrics: { names: ['loss', 'acc'], totalSteps: 3 } });
    log.print('loss=3', 'loss=2', 'loss=1');
    await report('acc', [0, 0.9]);
    await exit();
    expect((await ending('stepless')).progress.percent).toBe(100);

    const last = await start('last', { metrics: { names: ['loss'], step: 'step', totalSteps: 3 } });
    await last.report('loss', [1, 3], [2, 2], [3, 1], [0, 0.5]);
    await last.exit();
    const { progress, metrics, warnings } = await ending('last');
    expect([progress.percent, metrics.loss.curve, warnings]).toEqual([
      100,
      { steps: [1, 2, 3], values: [3, 2, 0.5] },
      undefined,
    ]);
  });

  test('follow an attempt that starts again at a lower step, which a search does not show', async () => {
    const first = await start('again', { metrics: { names: ['loss'], step: 'epoch' }, recovery: { interruptions: 1 } });
    await first.report('loss', [50, 0.5]);
    await first.report('epoch', [50, 5]);
    await shows('again', { last: 0.5 });
    await ns.delete('Pod', first.pod.metadata.name);
    const second = await next('again');
    await second.report('epoch', [10, 1]);
    await second.report('loss', [10, 2]);
    await shows('again', { last: 2, min: 0.5 });
    await ns.waitForRun('again', ({ status }) => status.progress.step === 1);
  });

  test('are read to the last page of a long history', async () => {
    const { report, exit } = await start('long', { metrics: { names: ['loss'] } });
    await report(
      'loss',
      ...Array.from({ length: 10_001 }, (_, step): [number, number] => [step, step === 7000 ? -1 : step]),
    );
    await exit();
    expect((await ending('long')).metrics.loss).toMatchObject({ last: 10_000, min: -1, count: 10_001 });
  });

  test('of many runs are asked for at once', async () => {
    const names = ['many-1', 'many-2', 'many-3'];
    const runs = await Promise.all(
      names.map((name) =>
        start(name, { metrics: { names: ['loss'] }, tracking: { experiment: `${ns.name}-${name}` } }),
      ),
    );
    await until('one search for all', () =>
      proxy.calls.some(({ text }) => runs.every(({ runId }) => text.includes(runId))),
    );
    for (const [index, { report }] of runs.entries()) await report('loss', [1, index]);
    for (const [last, name] of names.entries()) await shows(name, { last });
  });

  test('that cannot be read at the end are told of, and the run ends', async () => {
    const { log, runId, exit } = await start('unread', { metrics: { names: ['loss'] } });
    proxy.intercept([`runs/get?run_id=${runId}`], down);
    log.print('loss=1');
    await exit();
    expect(await ending('unread')).toMatchObject({
      metrics: { loss: { last: 1 } },
      warnings: ['metrics: values may be missing: MLflow could not be read when the run ended'],
    });
  });
});

const storing = { tracking: { logs: true }, ttlAfterFinished: '0s' };
const isStored = (run: any) => condition(run, 'LogsStored')?.status === 'True';

async function logsOnceGone(name: string, ...args: string[]) {
  await ns.waitForList('Pod', runLabel(name), (pods) => pods.length === 0);
  return ns.cli(['logs', name, ...args], { stripFinalNewline: false });
}

describe.concurrent('tracking.logs', () => {
  test('stores every attempt and rank, and logs prints them when the pods are gone', async () => {
    await ns.create(shellRun('ranks', 'train', { ...storing, torch: { nodes: 2 }, retries: 1 }));
    for (const attempt of [1, 2]) {
      const ranks = [await next('ranks'), await next('ranks')];
      for (const { pod, log } of ranks) log.print(`é ${attempt} ${pod.spec.hostname.at(-1)}`);
      await until('both streams', () => ranks.every(({ log }) => log.listenerCount('line') > 0));
      for (const { exit } of ranks) await exit({ exitCode: 2 - attempt });
    }
    expect((await ns.waitForRun('ranks', isStored)).status.warnings).toBeUndefined();
    const { stdout, stderr } = await logsOnceGone('ranks');
    expect(stdout).toBe('é 1 0\né 2 0\n');
    expect(stderr).toMatch(/^--- ranks: attempt 1 ended \(NonZeroExit\).*\n$/);
    expect((await logsOnceGone('ranks', '--rank', '1')).stdout).toBe('é 1 1\né 2 1\n');
  });

  test('does not hold up the ending while MLflow is down, and keeps the pods until it is back', async () => {
    const { log, runId, exit } = await start('outage', storing);
    const mend = proxy.intercept([`${runId}/artifacts`], down);
    log.print('all of it');
    await exit();
    await ns.waitForRun('outage', 'Succeeded');
    await ns.waitForRun('outage', ({ status }) => /^tracking.logs: will try again: .*503/.test(status.warnings));
    expect(await ns.pods('outage')).toHaveLength(1);
    mend();
    expect((await ns.waitForRun('outage', isStored)).status.warnings).toBeUndefined();
    expect((await logsOnceGone('outage')).stdout).toBe('all of it\n');
  });

  test('warns of a server that does not serve the artifacts', async () => {
    const experiment = `${ns.name}-bucket`;
    await mlflow('experiments/create', { name: experiment, artifact_location: 's3://bucket/runs' });
    const { exit } = await start('bucket', { ...storing, tracking: { logs: true, experiment } });
    await ns.waitForRun('bucket', (run) => condition(run, 'LogsStored')?.reason === 'NotStored');
    await exit();
    expect((await ending('bucket')).warnings).toEqual([
      expect.stringMatching(/^tracking.logs: not stored: .* s3: .*--serve-artifacts/),
    ]);
    await ns.waitForList('Pod', runLabel('bucket'), (pods) => pods.length === 0);
  });

  test("logs says how to reach MLflow, and sends the shell's credentials to the shell's server alone", async () => {
    const { log, runId, exit } = await start('reach', storing);
    log.print('kept');
    await exit();
    await ns.waitForRun('reach', isStored);
    await logsOnceGone('reach');
    const logs = (env: Record<string, string>) =>
      ns.cli(['logs', 'reach'], { env: { MLFLOW_TRACKING_TOKEN: 'mine', ...env } });
    expect((await logs({})).stdout).toBe('kept');
    expect(proxy.calls.filter(({ headers }) => headers.authorization)).toEqual([]);
    proxy.intercept([runId], down);
    expect((await logs({})).stderr).toContain('set MLFLOW_TRACKING_URI');
    expect((await logs({ MLFLOW_TRACKING_URI: mlflowServer.url })).stdout).toBe('kept');
  });
});

describe.concurrent('the MLflow run', () => {
  test('has the labels as tags, under those of the spec and our own', async () => {
    const labels = {
      team: 'vision',
      'example.com/fold': '3',
      Stage: 'label',
      'mlflow.user': 'x',
      'projectrun.dev/uid': 'x',
    };
    const { runId } = await start('labelled', { tracking: { tags: { stage: 'tag' } } }, { labels });
    const [{ tags }, { metadata }] = [await mlflowRun(runId), await ns.get('ProjectRun', 'labelled')];
    expect(tags).toMatchObject({
      team: 'vision',
      'example.com/fold': '3',
      stage: 'tag',
      'projectrun.dev/uid': metadata.uid,
    });
    expect([tags.Stage, tags['mlflow.user']]).toEqual([undefined, undefined]);
  });

  test('can be one that exists, which keeps its name', async () => {
    const { experiment_id } = await mlflow('experiments/create', { name: `${ns.name}-adopted` });
    const { run_id: runId } = (await mlflow('runs/create', { experiment_id, run_name: 'mine', start_time: 1 })).run
      .info;
    const adopter = await start('adopter', { tracking: { runId } });
    expect(variablesOf(adopter.pod)).toMatchObject({ MLFLOW_RUN_ID: runId, MLFLOW_EXPERIMENT_ID: experiment_id });
    await adopter.exit();
    const { record } = await trackedIn(ns, 'adopter', 'Succeeded');
    expect(record).toMatchObject({
      run_id: runId,
      run_name: 'mine',
      status: 'FINISHED',
      tags: { 'projectrun.dev/name': 'adopter' },
    });
  });

  test('is waited for if it does not exist, and excludes an experiment', async () => {
    await ns.create(shellRun('missing', 'train', { tracking: { runId: 'f'.repeat(32) } }));
    const { status } = await ns.waitForRun('missing', untrackedFor('RunNotFound'));
    expect(status).toMatchObject({ reason: 'WaitingForTracking', message: expect.stringContaining('has no run') });
    const both = shellRun('refused', 'train', { tracking: { runId: 'a', experiment: 'b' } });
    await expect(ns.create(both)).rejects.toThrow('runId excludes experiment');
  });
});

test('a long log is stored in parts, whole and once, through a rotation and a restart of the operator', async () => {
  const { log, runId, exit } = await start('parts', storing);
  const lines = Array.from({ length: 3000 }, (_, index) => String(index).padEnd(1000, '.'));
  const hasSent = (line: string) => proxy.calls.some(({ text }) => text.includes(runId) && text.includes(line));
  await until('a stream', () => log.listenerCount('line') > 0);
  log.print(...lines.slice(0, 500));
  log.rotate();
  log.print(...lines.slice(500, 2500));
  await until('two parts', () => hasSent(lines[1500]!));
  // It has the start, which the kubelet no longer has, and the pod has the end.
  await until(
    'logs to join the two',
    async () => (await ns.cli(['logs', 'parts'])).stdout === lines.slice(0, 2500).join('\n'),
  );

  await ns.operator.stop('SIGKILL');
  log.print(...lines.slice(2500));
  await exit();
  await ns.startOperator();
  expect((await ns.waitForRun('parts', isStored)).status.warnings).toBeUndefined();
  expect((await logsOnceGone('parts')).stdout).toBe(`${lines.join('\n')}\n`);
});

test('a restart of the operator stores a line of several parts once, and tells of a log that it held and lost', async () => {
  const [long, lost] = [await start('redrawn', storing), await start('lost', storing)];
  const line = `${'\r50%'.repeat(500_000)} done`;
  long.log.print(line);
  await until('three parts', () => proxy.calls.some(({ text }) => /redrawn-.*part-0003/.test(text.slice(0, 300))));
  const mend = proxy.intercept([`${lost.runId}/artifacts`], down);
  lost.log.print('held');
  await ns.waitForRun('lost', ({ status }) => status.storedLogs);
  await ns.patch('ProjectRun', 'lost', { spec: { cancel: true } });
  await ns.waitForRun('lost', 'Cancelled');

  await ns.operator.stop('SIGKILL');
  mend();
  await long.exit();
  await ns.startOperator();
  expect((await ns.waitForRun('lost', isStored)).status.warnings).toEqual([
    expect.stringContaining('lines may be missing'),
  ]);
  await ns.waitForRun('redrawn', isStored);
  expect((await logsOnceGone('redrawn')).stdout === `${line}\n`).toBe(true);
});
