import { beforeAll, expect, test } from 'vitest';
import { BUSYBOX, CLI, ROOT, useNamespace } from '../harness/index.js';
import { claim, provideVolume } from '../support/claims.js';
import { useFolders } from '../support/folders.js';
import { manualBlocks } from '../support/manual.js';
import { experimentId, mlflow, mlflowRun, mlflowRunsIn, trackedIn } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';
import { listenTo, mlproject } from '../support/projects.js';
import { secret } from '../support/source-objects.js';
import { nodeImage } from '../support/submitter.tools.js';

beforeAll(() => mlflowServer.start());
const ns = useNamespace();
const folder = useFolders();

async function succeeds(args: string[], options = {}) {
  const result = await ns.cli(args, options);
  expect(result, result.stderr).toMatchObject({ exitCode: 0 });
  return result.stdout;
}

const train = `trap 'exit 143' TERM
echo start >>/data/starts
for loss in 3 2 1.5; do echo "loss=$loss"; done
sleep 1
held=$(head -c 40000000 /dev/zero | tr '\\0' x)
echo "start $(wc -l </data/starts) with $KEY and $*"
until [ -e /data/stop ]; do sleep 0.2; done
echo model=/data/model >"$PROJECTRUN_OUTPUTS"`;

test.concurrent("a day's work needs no YAML", async () => {
  await Promise.all([ns.create(claim('data')), provideVolume(ns, 'data'), ns.create(secret('wandb', { KEY: 'k' }))]);
  const options = { cwd: folder({ 'train.sh': train }), env: { LOGNAME: 'day' } };
  const flags = `--image ${BUSYBOX} --memory 32Mi --cpu 50m --volume data:/data --secret wandb --metric loss -l day=1`;
  const first = await ns.cli(
    ['run', '.', '--name', 'train', ...flags.split(' '), '--', 'sh', 'train.sh', '--lr', '1e-3'],
    options,
  );
  expect(first).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('train: Failed (OOMKilled)') });

  const description = await succeeds(['describe', 'train']);
  expect(description).toMatch(
    /^train: Failed \(OOMKilled\)\nWhy .*limit of 32Mi.*\nWhat to do .*\n +projectrun rerun train --memory 64Mi\n/,
  );
  expect(description).toMatch(/^Metrics +loss +1.5 +█▃▁ +1.5 to 3$/m);

  const name = await succeeds(['rerun', 'train', '--memory', '256Mi', '-d'], options);
  const following = ns.cli(['logs', '-f', name]);
  const heard = listenTo(following.stdout);
  await heard('start 2 with k and --lr 1e-3');
  const rows = (await succeeds(['list', '--mine'], options)).split('\n').map((line) => line.split(/ +/).slice(0, 4));
  expect(rows).toEqual([
    ['NAME', 'OWNER', 'PHASE', 'REASON'],
    [name, 'day', expect.stringMatching(/Running|Pending/), expect.any(String)],
    ['train', 'day', 'Failed', 'OOMKilled'],
  ]);
  await ns.waitForRun(name, 'Running');
  expect(await ns.cli(['shell', name, '--', 'sh', '-c', 'ls; exit 7'])).toMatchObject({
    exitCode: 7,
    stdout: 'train.sh',
  });

  expect(await succeeds(['suspend', name])).toMatch(/: (suspending|Suspended)$/);
  await ns.waitForRun(name, 'Suspended');
  expect(await succeeds(['describe', name])).toContain(`projectrun resume ${name}`);
  expect(await succeeds(['resume', name])).toBe(`${name}: resuming`);
  await heard('start 3 with k');

  expect(await succeeds(['delete', '-l', 'day=1', '--yes'])).toBe('train: deleted');
  await ns.waitForRun(name, 'Running');
  await succeeds(['shell', name, '--', 'touch', '/data/stop']);
  await succeeds(['wait', name]);
  await following;
  expect(await succeeds(['describe', name])).toMatch(/^Outputs +model=\/data\/model$/m);
  expect(await succeeds(['delete', name])).toBe(`${name}: deleted`);
  expect(await ns.cli(['list', '-l', 'day=1'])).toMatchObject({
    stdout: '',
    stderr: expect.stringMatching(/^No runs/),
  });
  await ns.waitForList('ConfigMap', { 'projectrun.dev/run': name }, (left) => left.length === 0);
});

test.concurrent('what follows -- arrives byte for byte, in an empty folder too', async () => {
  const words = [
    '$(HOME)',
    '$$',
    '$HOME',
    '',
    ' a  b ',
    `"'\\`,
    'é模\n',
    '--',
    '--help',
    '-d',
    '*',
    '{x}',
    '1e-3',
    'null',
  ];
  const args = ['run', '--image', BUSYBOX, '-o', 'json', '--', 'printf', '<%s>', ...words];
  const { exitCode, stdout, stderr } = await ns.cli(args, { cwd: folder({}) });
  expect(stderr).toContain(words.map((word) => `<${word}>`).join(''));
  expect([exitCode, JSON.parse(stdout).status.phase]).toEqual([0, 'Succeeded']);
});

test.concurrent("a command in a project's folder runs on the project's image", async () => {
  expect(await succeeds(['run', folder({ MLproject: mlproject('false') }), '--', 'ls'])).toBe('MLproject');
});

test.concurrent("a run that a tracked run's pod submits, with the manual's Role, nests under it", async () => {
  const blocks = manualBlocks().flatMap(({ block }) => (block.metadata?.name === 'submitter' ? block : []));
  const template = blocks.find(({ kind }) => kind === 'ProjectRunTemplate');
  // In place of an image that has the command installed.
  Object.assign(template.spec.jobTemplate.spec.template.spec, {
    volumes: [{ name: 'command', hostPath: { path: ROOT } }],
    containers: [{ name: 'main', volumeMounts: [{ name: 'command', mountPath: ROOT, readOnly: true }] }],
  });
  for (const block of blocks) await ns.create(block);
  const script = `unset MLFLOW_RUN_ID; node "$0" run . --name inner --image ${BUSYBOX} -- cat word`;
  const flags = ['--name', 'outer', '--template', 'submitter', '--image', nodeImage.ref, '--experiment-name', ns.name];
  const output = await succeeds(['run', folder({ word: 'nested\n' }), ...flags, '--', 'sh', '-c', script, CLI]);
  expect(output).toMatch(/^nested$/m);
  expect(output).not.toContain('warning');
  await trackedIn(ns, 'inner', 'Succeeded');
  const records = await mlflowRunsIn(await experimentId(ns.name));
  const [outer, inner] = ['outer', 'inner'].map((name) => records.find(({ run_name }) => run_name === name));
  expect(records).toHaveLength(2);
  expect(inner).toMatchObject({ status: 'FINISHED', tags: { 'mlflow.parentRunId': outer.run_id } });
});

test.concurrent("--parent-run-id puts the run into its parent's experiment", async () => {
  const { experiment_id } = await mlflow('experiments/create', { name: `${ns.name}-parents` });
  const parent = (await mlflow('runs/create', { experiment_id, start_time: Date.now() })).run.info.run_id;
  const args = ['run', folder({}), '--image', BUSYBOX, '--parent-run-id', parent, '--name', 'child'];
  expect((await ns.cli([...args, '--dry-run', '--', 'true'])).stderr).toContain('goes to the experiment Default');
  await succeeds([...args, '--', 'true'], { env: { MLFLOW_TRACKING_URI: mlflowServer.url } });
  const { status } = await ns.get('ProjectRun', 'child');
  expect(await mlflowRun(status.tracking.runId)).toMatchObject({
    experiment_id,
    tags: { 'mlflow.parentRunId': parent },
  });
});

test.concurrent('--run-id records in a run that exists, under --parent-run-id', async () => {
  const { experiment_id } = await mlflow('experiments/create', { name: `${ns.name}-ids` });
  const newRun = async () => (await mlflow('runs/create', { experiment_id, start_time: Date.now() })).run.info.run_id;
  const [parent, own] = [await newRun(), await newRun()];
  await succeeds(
    [
      'run',
      '--code-in-image',
      '--image',
      BUSYBOX,
      '--name',
      'adopting',
      '--run-id',
      own,
      '--parent-run-id',
      parent,
      '--',
      'true',
    ],
    { cwd: folder({}) },
  );
  await trackedIn(ns, 'adopting', 'Succeeded');
  expect(await mlflowRun(own)).toMatchObject({ status: 'FINISHED', tags: { 'mlflow.parentRunId': parent } });
  expect(await mlflowRunsIn(experiment_id)).toHaveLength(2);
});
