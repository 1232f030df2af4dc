import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { BUSYBOX, projectRun, pythonImage, useNamespace } from '../harness/index.js';
import { login } from '../support/git-http.js';
import { gitEnv } from '../support/git-repository.js';
import { useGitServer } from '../support/git-server.js';
import { AS_IN_MLFLOW, prepareExample } from '../support/mlflow-example.js';
import { mlflow, mlflowRunsIn, trackedIn, variablesOf } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';
import { secret } from '../support/source-objects.js';
import { git } from '../support/source.tools.js';

beforeAll(() => mlflowServer.start());
const ns = useNamespace();
const gitServer = useGitServer();

describe.concurrent('the example project, under both commands', () => {
  let example: Awaited<ReturnType<typeof prepareExample>>;
  let output: string;
  let ours: any, theirs: any;
  const podOf = async (record: any) =>
    (await ns.list('Pod')).find((pod) => variablesOf(pod).MLFLOW_RUN_ID === record.run_id);

  beforeAll(async () => {
    example = await prepareExample(ns);
    for (const args of ['init', 'add .', 'commit -m First', 'remote add origin https://git.example/diabetes.git']) {
      await execa(git.bin('git'), args.split(' '), { cwd: example.folder, env: gitEnv });
    }
    const { experiment_id } = await mlflow('experiments/create', { name: ns.name });
    const args = [...AS_IN_MLFLOW, '-P', 'alpha=0.10', '--experiment-name', ns.name, '--run-name', 'ridge'];
    const [result] = await Promise.all([example.projectrunRun(args), example.mlflowRun(args)]);
    output = `${result.stdout}\n${result.stderr}`;
    expect(result.exitCode, output).toBe(0);
    const records = await mlflowRunsIn(experiment_id);
    expect(records).toHaveLength(2);
    ours = records.find(({ tags }) => tags['projectrun.dev/uid']);
    theirs = records.find((record) => record !== ours);
  });

  test('trains the same model and logs the same metric and parameters', ({ expect }) => {
    expect(ours).toMatchObject({ status: 'FINISHED', params: { alpha: '0.10', test_size: '0.25' } });
    expect(ours.metrics.r2).toBeGreaterThan(0.3);
    for (const field of ['status', 'params', 'metrics', 'run_name', 'user_id'])
      expect(ours[field]).toEqual(theirs[field]);
  });

  test('shows the output and the link', ({ expect }) => {
    expect(output).toContain(`r2=${ours.metrics.r2.toFixed(4)}`);
    expect(output).toContain(`/#/experiments/${ours.experiment_id}/runs/${ours.run_id}`);
  });

  test('sets the same tags, but for the image that each built', async ({ expect }) => {
    const [uri, id] = (await podOf(ours)).spec.containers[0].image.split('@');
    const shared = Object.entries(ours.tags).filter(([key]) => !key.startsWith('projectrun.dev/'));
    expect(theirs.tags).toHaveProperty(['mlflow.source.git.commit']);
    expect(Object.fromEntries(shared)).toEqual({
      ...theirs.tags,
      'mlflow.docker.image.uri': uri,
      'mlflow.docker.image.id': id,
    });
    for (const { tags } of [ours, theirs]) {
      expect(tags['mlflow.docker.image.uri']).toMatch(`${example.repository}:`);
      expect(tags['mlflow.docker.image.id']).toMatch(/^sha256:[0-9a-f]{64}$/);
    }
  });

  test('gives the pod the same variables', async ({ expect }) => {
    const expected = { ...variablesOf(await podOf(theirs)), MLFLOW_RUN_ID: ours.run_id };
    expect(expected).toHaveProperty('MLFLOW_TRACKING_URI', mlflowServer.url);
    expect(variablesOf(await podOf(ours))).toEqual({
      ...expected,
      PROJECTRUN_ATTEMPT: '1',
      PROJECTRUN_PARENT_RUN_ID: ours.run_id,
      PROJECTRUN_OUTPUTS: '/dev/termination-log',
    });
  });
});

test.concurrent('a program that logs its own arguments wins, however it spells them', async ({ expect }) => {
  const script = `
import argparse, pathlib, mlflow
parser = argparse.ArgumentParser()
for name, kind in dict(lr=float, scale=float, fast=bool, data=pathlib.Path).items():
    parser.add_argument("--" + name, type=kind)
parser.add_argument("--optimizers", nargs="+")
args, _ = parser.parse_known_args()
mlflow.log_params(vars(args))`;
  const mlproject = 'entry_points: {main: {command: python -c "$SCRIPT"}}';
  const parameters = { lr: '1e-3', scale: 1, fast: true, data: './data/', optimizers: 'adam', unlogged: '0.10' };
  const env = [{ name: 'SCRIPT', value: script }];
  await ns.create(
    projectRun('spelt', { image: pythonImage.ref, project: { mlproject, parameters }, env, tracking: {} }),
  );
  const { record } = await trackedIn(ns, 'spelt', 'Succeeded');
  expect(record.params).toEqual({
    lr: '0.001',
    scale: '1.0',
    fast: 'True',
    data: 'data',
    optimizers: "['adam']",
    unlogged: '0.10',
  });
  expect(record.tags['projectrun.dev/param.lr']).toBe('1e-3');
});

test.concurrent('a real OOM kill overrules the FINISHED that the program wrote', async ({ expect }) => {
  const script = `
import json, os, time, urllib.request as web
url = os.environ["MLFLOW_TRACKING_URI"] + "/api/2.0/mlflow/runs/update"
body = json.dumps({"run_id": os.environ["MLFLOW_RUN_ID"], "status": "FINISHED"}).encode()
print(json.load(web.urlopen(web.Request(url, body, {"content-type": "application/json"}))), flush=True)
time.sleep(1)  # The runtime can miss an OOM kill in a container's first moment.
b"x" * 2**30`;
  const resources = { limits: { memory: '64Mi' } };
  await ns.create(
    projectRun('oom', { image: pythonImage.ref, command: ['python', '-c', script], resources, tracking: {} }),
  );
  const { run, record } = await trackedIn(ns, 'oom', 'Failed');
  expect(run.status.logTail).toContain("'status': 'FINISHED'");
  expect(record).toMatchObject({ status: 'FAILED', tags: { 'projectrun.dev/reason': 'OOMKilled' } });
});

test.concurrent('a run from a private Git URL is recorded whole, though its submitter dies', async ({ expect }) => {
  const MLproject = 'entry_points: {main: {parameters: {epochs: {default: 3}}, command: "echo {epochs}"}}';
  const repo = await gitServer.repository({ 'model/MLproject': MLproject });
  await ns.create(secret('git', gitServer.web.secret));
  const args = ['-v', 'main', '--git-secret', 'git', '--image', BUSYBOX, '-P', "note=it's two", '--name', 'orphan'];
  const submitter = ns.cli(['run', `${repo.https}#model`, ...args], { env: { MLFLOW_TRACKING_URI: mlflowServer.url } });
  await ns.waitFor('ProjectRun', 'orphan');
  submitter.kill('SIGKILL');

  const { record } = await trackedIn(ns, 'orphan', 'Succeeded');
  expect(record).toMatchObject({ status: 'FINISHED', params: { epochs: '3', note: "it's two" } });
  expect(record.tags).toMatchObject({
    'mlflow.source.name': `${repo.https}#model`,
    'mlflow.source.git.repoURL': repo.https,
    'mlflow.source.git.commit': repo.first,
    'mlflow.source.git.branch': 'main',
  });
  expect(JSON.stringify(record)).not.toContain(login.password.slice(0, 6));
});
