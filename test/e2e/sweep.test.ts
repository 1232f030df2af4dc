import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { pushImage } from '../harness/images/registry.js';
import { baseLayers, IMAGE_PATH } from '../harness/images.js';
import { projectRun, pythonImage, REGISTRY, ROOT, useNamespace } from '../harness/index.js';
import { useGitServer } from '../support/git-server.js';
import { experimentId, hasNoFinalizer, mlflowRunsIn } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';
import { withPod } from '../support/source-objects.js';
import { sweepEnding, sweepLabel } from '../support/sweeps.js';

const ns = useNamespace();
const git = useGitServer();
beforeAll(() => mlflowServer.start());

const sweep = (name: string, spec: object) => ({ ...projectRun(name, spec), kind: 'RunSweep' });

test.concurrent(
  'a Bayesian sweep with early stopping tunes a real training, and MLflow agrees on the best',
  async () => {
    const code = await git.repository({ 'train.py': readFileSync(join(ROOT, 'examples/digits/train.py'), 'utf8') });
    // It trains faster than values reach status, so it lingers for its verdict, and takes a moment to save when stopped.
    const script = `trap 'sleep 1; exit 143' TERM; (python train.py --epochs 9 "$@" && sleep 12) & wait $!`;
    const run = {
      image: pythonImage.ref,
      source: { git: { url: code.url } },
      command: ['sh', '-c', script],
      env: [{ name: 'OMP_NUM_THREADS', value: '1' }],
      metrics: { names: ['val_loss'], totalSteps: 9 },
      tracking: { experiment: ns.name },
    };
    const parameters = {
      lr: { min: 1e-5, max: 0.1, scale: 'log' },
      width: { min: 8, max: 64, step: 8, type: 'int' },
      activation: { values: ['relu', 'tanh'] },
    };
    const search = { method: 'bayes', maxRuns: 14, seed: 1, earlyStopping: { minSteps: 3 } };
    await ns.kubectlApply(
      sweep('digits', { run, parameters, ...search, objective: { metric: 'val_loss', goal: 'minimize' } }),
    );

    const { phase, runs: counts, best, tracking } = await sweepEnding(ns, 'digits', 800_000);
    expect({ phase, ...counts }).toMatchObject({ phase: 'Succeeded', total: 14, failed: 0 });
    expect(counts.stoppedEarly).toBeGreaterThan(0);
    expect(best.value).toBeLessThan(0.3);
    const runs = await ns.waitForList('ProjectRun', sweepLabel('digits'), (all) => all.every(hasNoFinalizer));
    const stopped = runs.filter(({ status }) => status.reason === 'StoppedEarly');
    expect(stopped.map(({ status }) => status.exitCode)).toEqual(Array(counts.stoppedEarly).fill(143));

    await ns.waitFor('RunSweep', 'digits', hasNoFinalizer);
    const records = await mlflowRunsIn(await experimentId(ns.name));
    const nested = records.filter(({ tags }) => tags['mlflow.parentRunId'] === tracking.runId);
    const finished = nested.filter(({ status }) => status === 'FINISHED');
    expect([records.length, nested.length, finished.length]).toEqual([15, 14, counts.succeeded]);
    const result = { params: best.parameters, metrics: { val_loss: best.value }, status: 'FINISHED' };
    const [first] = finished.sort((a, b) => a.metrics.val_loss - b.metrics.val_loss);
    expect(first).toMatchObject({ ...result, run_name: best.name, run_id: best.runId });
    expect(records.find(({ run_id }) => run_id === tracking.runId)).toMatchObject(result);
  },
);

test.concurrent('a push to the branch and to the tag in the middle of a sweep changes nothing', async () => {
  const image = `${REGISTRY}/${ns.name}:latest`;
  const push = async (word: string) =>
    pushImage(image, await baseLayers(), { Env: [`PATH=${IMAGE_PATH}`, `WORD=${word}`] });
  const [code] = await Promise.all([git.repository({ word: 'old' }), push('old')]);
  const run = {
    image,
    source: { git: { url: code.url } },
    command: ['sh', '-c', 'echo "$WORD $(cat word)" "$@"'],
    ...withPod({}, { imagePullPolicy: 'Always' }),
  };
  const parameters = { text: { values: ['1.0', '$(HOME) $$ "a b"'] } };
  // It has the second run's name, which holds that back until the pushes are done.
  await ns.create(projectRun('pushed-2', { image, suspend: true }));
  await ns.kubectlApply(sweep('pushed', { run, parameters, maxRuns: 2, parallelism: 1, passAs: 'words' }));
  await ns.waitForRun('pushed-1', 'Succeeded');
  await Promise.all([code.commit({ word: 'new' }), push('new')]);
  await ns.delete('ProjectRun', 'pushed-2');
  await ns.create(projectRun('after', run));

  expect(await sweepEnding(ns, 'pushed')).toMatchObject({ phase: 'Succeeded' });
  await ns.waitForRun('after', 'Succeeded');
  expect(await Promise.all(['pushed-1', 'pushed-2', 'after'].map((name) => ns.logs(name)))).toEqual([
    'old old text=1.0\n',
    'old old text=$(HOME) $$ "a b"\n',
    'new new\n',
  ]);
});
