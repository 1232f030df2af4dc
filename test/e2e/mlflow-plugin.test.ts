import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { beforeAll, test } from 'vitest';
import { toolImage } from '../harness/images.js';
import { BUSYBOX, CLI, scratchDir, until, useNamespace } from '../harness/index.js';
import { python } from '../harness/tools/pinned.js';
import { type Files, writeFiles } from '../support/files.js';
import { manualBlocks } from '../support/manual.js';
import { installPlugin, mlflowRunCommand, pluginEnv, startPython } from '../support/mlflow-plugin.js';
import { node } from '../support/mlflow-plugin.tools.js';
import { experimentId, mlflowRunsIn } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';

beforeAll(() => mlflowServer.start());
const ns = useNamespace();

let env: ReturnType<typeof pluginEnv>;
beforeAll(async () => {
  env = pluginEnv(await installPlugin(), ns.kubeconfig);
});

const project = (files: Files) => writeFiles(scratchDir('project'), files);
const shellProject = (command: string) =>
  project({ MLproject: JSON.stringify({ docker_env: { image: BUSYBOX }, entry_points: { main: { command } } }) });
const mlflowRun = (name: string, folder: string, args: string[] = [], config = {}) =>
  mlflowRunCommand(folder, env, { args: ['--name', name], ...config }, [
    '--experiment-name',
    `${ns.name}-${name}`,
    ...args,
  ]);
const recordsOf = async (name: string) => mlflowRunsIn(await experimentId(`${ns.name}-${name}`));

/** The files of a folder, for another path in an image. */
function filesOf(folder: string, target: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name)).filter((path) => !/\.(pyc|ts)$/.test(path));
  return Object.fromEntries(paths.map((path) => [join(target, relative(folder, path)), readFileSync(path, 'utf8')]));
}

/** What a pod needs to submit runs: the plugin, our command line, and the service account from the docs. */
async function prepareDriver() {
  const image = toolImage('driver', {
    tools: [python, node],
    env: { PYTHONPATH: '/opt/plugin', MLFLOW_DISABLE_TELEMETRY: 'true' },
    files: {
      ...filesOf(env.PYTHONPATH, '/opt/plugin'),
      ...filesOf(dirname(CLI), '/opt/cli'),
      '/opt/cli/package.json': '{"type": "module"}',
    },
    links: { '/usr/local/bin/projectrun': '/opt/cli/projectrun.js' },
  });
  await image.push();
  const documented = manualBlocks().filter(({ block }) => block.metadata?.name === 'submitter');
  await ns.kubectlApply({ apiVersion: 'v1', kind: 'List', items: documented.map(({ block }) => block) });
  return image.ref;
}

test.concurrent('real MLflow runs a two-step project, whose steps nest under it', async ({ expect }) => {
  const folder = project({
    MLproject: `
name: steps
docker_env: { image: "${await prepareDriver()}" }
entry_points:
  main: { command: python main.py }
  prepare: { parameters: { rows: int }, command: "python prepare.py {rows}" }
  train: { parameters: { rows: float }, command: "echo trained on {rows}" }`,
    'main.py': `
import mlflow

def step(name, **parameters):
    return mlflow.projects.run(".", name, parameters=parameters, backend="projectrun", run_name=name)

with mlflow.start_run():
    prepared = step("prepare", rows=21)
# With no active run, only the pod's variable names the parent.
step("train", rows=mlflow.get_run(prepared.run_id).data.metrics["rows"])`,
    'prepare.py': 'import sys, mlflow\nmlflow.log_metric("rows", 2 * int(sys.argv[1]))',
    'job.yaml': '{kind: Job, spec: {template: {spec: {serviceAccountName: submitter}}}}',
  });
  const config = { 'kube-job-template-path': 'job.yaml' };
  const { exitCode, stdout, stderr } = await mlflowRun('steps', folder, ['--run-name', 'main'], config);
  expect(exitCode, `${stdout}\n${stderr}`).toBe(0);
  expect(stdout).toContain('trained on 42.0');

  const records = (await recordsOf('steps')).sort((a, b) => a.run_name.localeCompare(b.run_name));
  const tags = { 'mlflow.parentRunId': records[0].run_id, 'mlflow.project.backend': 'projectrun' };
  expect(records).toMatchObject([
    { run_name: 'main', status: 'FINISHED', tags: { 'projectrun.dev/name': 'steps' } },
    { run_name: 'prepare', status: 'FINISHED', tags, params: { rows: '21' }, metrics: { rows: 42 } },
    { run_name: 'train', status: 'FINISHED', tags, params: { rows: '42.0' } },
  ]);
  expect(records[0].tags).not.toHaveProperty(['mlflow.parentRunId']);
});

test.concurrent('mlflow run shows the output of a run that fails, and exits with 1', async ({ expect }) => {
  const folder = shellProject(`sh -c 'echo "$2"; exit 7' sh`);
  const { exitCode, stdout, stderr } = await mlflowRun('fails', folder, [
    '-P',
    "note=-x it's $HOME",
    '--run-name',
    'bad',
  ]);
  expect(exitCode, stderr).toBe(1);
  expect(stdout).toBe("-x it's $HOME");
  expect(stderr).toContain('fails: Failed');
  expect(await recordsOf('fails')).toMatchObject([{ status: 'FAILED', run_name: 'bad' }]);
});

test.concurrent('Ctrl-C cancels the run of mlflow run', async ({ expect }) => {
  const command = mlflowRun('stopped', shellProject('echo started; sleep 3600'));
  let output = '';
  command.stdout.on('data', (chunk) => (output += chunk));
  await until('the first line of the log', () => output.includes('started'));
  // As a terminal does, to the whole group.
  process.kill(-command.pid!, 'SIGINT');
  const { exitCode, stderr } = await command;
  expect(exitCode, stderr).toBe(1);
  expect(stderr).not.toContain('Traceback');
  expect((await ns.get('ProjectRun', 'stopped')).status.phase).toBe('Cancelled');
  expect(await recordsOf('stopped')).toMatchObject([{ status: 'KILLED' }]);
});

test.concurrent("a notebook's own stdout gets the log of a plain command", async ({ expect, onTestFinished }) => {
  const notebook = startPython(project({ 'data.txt': 'grüße\n' }), env);
  onTestFinished(notebook.stop);
  const config = JSON.stringify({ args: ['--image', BUSYBOX, '--', 'cat', 'data.txt'] });
  const cell = `import mlflow; mlflow.projects.run(".", backend="projectrun", backend_config=${config}).get_status()`;
  expect(await notebook.attempt(cell)).toEqual({ value: 'FINISHED', stdout: expect.stringMatching(/^grüße\n/) });
});
