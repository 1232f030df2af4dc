import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { beforeAll, expect, test } from 'vitest';
import { BUSYBOX, NODE_IP, projectRun, REGISTRY, until, useNamespace } from '../harness/index.js';
import { claim, withPod } from '../support/claims.js';
import { useGitServer } from '../support/git-server.js';
import { mlflowRunsOf, trackedIn } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';
import { listenTo, mlproject } from '../support/projects.js';
import { viewerOf } from '../support/viewers.js';

const ns = useNamespace();
const git = useGitServer();
const repository = `${REGISTRY}/combinations`;

beforeAll(() => mlflowServer.start().then(() => undefined));

test.concurrent('a run suspended in its build stops the builder, and resumes with the same commit', async (context) => {
  // The first build hangs in its RUN line, and the second goes through.
  let builds = 0;
  const gate = createServer((_request, response) => ++builds > 1 && response.end()).listen(0, NODE_IP);
  context.onTestFinished(() => void gate.close());
  await once(gate, 'listening');
  const code = await git.repository({
    MLproject: mlproject('cat word'),
    Dockerfile: `FROM ${BUSYBOX}\nRUN wget -qO- http://${NODE_IP}:${(gate.address() as AddressInfo).port}`,
    word: 'first',
  });
  const spec = { source: { git: { url: code.url } }, build: { repository }, project: {} };
  await ns.create(projectRun('paused', { ...spec, tracking: { experiment: ns.name } }));
  await until('the RUN line', () => Promise.resolve(builds > 0));
  const { jobName } = (await ns.get('ProjectRun', 'paused')).status.build;

  await ns.patch('ProjectRun', 'paused', { spec: { suspend: true } });
  expect((await trackedIn(ns, 'paused', 'Suspended')).record.status).toBe('SCHEDULED');
  await ns.waitForList('Pod', { 'job-name': jobName }, (pods) => pods.length === 0);
  expect((await ns.get('ProjectRun', 'paused')).status.build).toEqual({ jobName });

  await code.commit({ word: 'second' });
  await ns.patch('ProjectRun', 'paused', { spec: { suspend: false } });
  const { run } = await trackedIn(ns, 'paused', 'Succeeded');
  expect(await ns.logs('paused')).toBe('first');
  expect(await mlflowRunsOf(run)).toMatchObject([
    { status: 'FINISHED', tags: { 'mlflow.source.git.commit': code.first } },
  ]);
});

test.concurrent('a template holds source, build, project, tracking, tensorboard, torch and timeout', async () => {
  const code = await git.repository({
    'wine/MLproject': mlproject('./train.sh {rate} {epochs}', { rate: 'float', epochs: 'int' }),
    'wine/train.sh': '#!/bin/sh\necho "rank $PET_NODE_RANK of $PET_NNODES: $* $MLFLOW_RUN_ID"; exec sleep 600',
  });
  // Nothing provides this claim, so the viewer waits and costs no TensorBoard; the run must not wait with it.
  await ns.create(claim('curves'));
  const spec = {
    source: { git: { url: code.url, subPath: 'wine' } },
    build: { repository },
    project: { parameters: { epochs: 3 } },
    tracking: { experiment: ns.name, tags: { team: 'vision' } },
    tensorboard: { logdir: 'pvc://curves/logs' },
    torch: { nodes: 2 },
    timeout: '1s',
    ...withPod({}),
  };
  await ns.create({ ...projectRun('all', spec), kind: 'ProjectRunTemplate' });
  const own = { templateRef: { name: 'all' }, project: { parameters: { rate: 0.1 } }, timeout: '1h' };
  await ns.create(projectRun('all', own));

  await ns.waitForRun('all', 'Running');
  const logs = ns.cli(['logs', '--follow', 'all', '--rank', '1']);
  await Promise.all([
    listenTo(logs.stdout)('rank 1'),
    listenTo(logs.stderr)(`projectrun tensorboard -n ${ns.name} all`),
  ]);
  // Without the run's own limit, the template's holds.
  await ns.patch('ProjectRun', 'all', { spec: { timeout: null } });
  const { run, record } = await trackedIn(ns, 'all', 'Failed');
  expect((await logs).stdout).toContain(`rank 1 of 2: 0.1 3 ${run.status.tracking.runId}`);
  expect(run.status).toMatchObject({ reason: 'TimedOut', image: expect.stringContaining(`${repository}@sha256:`) });
  expect(record).toMatchObject({
    status: 'FAILED',
    params: { rate: '0.1', epochs: '3' },
    tags: { team: 'vision', 'mlflow.source.git.commit': code.first, 'mlflow.docker.image.uri': repository },
  });
  expect((await ns.get('RunViewer', await viewerOf(ns, 'all'))).spec.logdir).toBe('pvc://curves/logs');
});

test.concurrent('every rank of a torch run gets the code of a Git source', async () => {
  const code = await git.repository({ MLproject: mlproject('echo "$PET_NODE_RANK $(cat word)"'), word: 'code' });
  await ns.create(projectRun('ranks', { source: { git: { url: code.url } }, project: {}, torch: { nodes: 2 } }));
  await ns.waitForRun('ranks', 'Succeeded');
  expect((await ns.logs('ranks')).split('\n').filter(Boolean).sort()).toEqual(['0 code', '1 code']);
});
