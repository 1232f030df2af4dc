import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { beforeAll, expect, test } from 'vitest';
import { freePort, useNamespace } from '../harness/index.js';
import { useFolders } from '../support/folders.js';
import { experimentId, mlflow } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';
import { mlproject } from '../support/projects.js';

// Nothing listens at these two, as with an address that only pods can reach.
const [podUri, elsewhere] = [`http://127.0.0.1:${await freePort()}/ours`, `http://127.0.0.1:${await freePort()}`];

beforeAll(() => mlflowServer.start());
const ns = useNamespace({ operator: { env: { KUBE_MLFLOW_TRACKING_URI: podUri } } });
const project = useFolders()({ MLproject: mlproject('true') });
let id: string;
beforeAll(async () => void (id = (await mlflow('experiments/create', { name: ns.name })).experiment_id));

const submit = (name: string, env: object, ...args: string[]) =>
  ns.cli(['run', project, '--name', name, '-d', ...args], { env: { MLFLOW_EXPERIMENT_ID: id, ...env } });

/** The run's status, once it is in MLflow or has failed. */
const outcomeOf = async (name: string) =>
  (await ns.waitFor('ProjectRun', name, ({ status }) => status?.tracking ?? status?.phase === 'Failed')).status;

test.concurrent("the shell's experiment ID is looked up on the shell's server", async ({ onTestFinished }) => {
  const name = `${ns.name} of another server`;
  const other = createServer(({ url, headers }, response) => {
    const isRight = url!.endsWith(`experiments/get?experiment_id=${id}`) && headers.authorization === 'Bearer mine';
    const experiment = { experiment_id: id, name, lifecycle_stage: 'active' };
    response.writeHead(isRight ? 200 : 401).end(JSON.stringify({ experiment }));
  });
  await once(other.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => other.close().closeAllConnections());
  const MLFLOW_TRACKING_URI = `http://127.0.0.1:${(other.address() as AddressInfo).port}`;

  const { stderr } = await submit('other', { MLFLOW_TRACKING_URI, MLFLOW_TRACKING_TOKEN: 'mine' });
  const { tracking } = await outcomeOf('other');
  expect(tracking.experimentId).not.toBe(id);
  expect(tracking.experimentId).toBe(await experimentId(name));
  expect(stderr).toContain(`"${name}"`);
});

test.concurrent.for<[string, object, string[]]>([
  ['same', { MLFLOW_TRACKING_URI: mlflowServer.url }, []],
  ['in-cluster', { MLFLOW_TRACKING_URI: `${podUri}/` }, []],
  ['flag', { MLFLOW_TRACKING_URI: elsewhere }, ['--experiment-id']],
])("an ID of the operator's server is kept: %s", async ([name, env, flag]) => {
  await submit(name, env, ...flag.flatMap((each) => [each, id]));
  expect((await outcomeOf(name)).tracking?.experimentId).toBe(id);
});

test.concurrent('with no server in the shell, the ID is said to be taken as the operator has it', async () => {
  expect((await submit('bare', {})).stderr).toContain(`experiment ${id} of the operator's`);
  expect((await outcomeOf('bare')).tracking?.experimentId).toBe(id);
});

test.concurrent('an ID of another server that does not answer fails the run, and its rerun', async () => {
  await submit('silent', { MLFLOW_TRACKING_URI: elsewhere.replace('//', '//me:hunter2@') });
  await ns.cli(['rerun', 'silent', '--name', 'again', '-d']);
  for (const name of ['silent', 'again']) {
    const { reason, message, tracking } = await outcomeOf(name);
    expect({ reason, tracking }).toEqual({ reason: 'InvalidSpec', tracking: undefined });
    expect(message).toMatch(new RegExp(`${elsewhere}.*--experiment-name`));
    expect(JSON.stringify(await ns.get('ProjectRun', name))).not.toContain('hunter2');
  }
});

test.concurrent.for<[string, object]>([
  ['local', { MLFLOW_TRACKING_URI: 'sqlite:///mlflow.db' }],
  ['unknown', { MLFLOW_TRACKING_URI: mlflowServer.url, MLFLOW_EXPERIMENT_ID: '987654' }],
])('the ID of a %s experiment is refused', async ([name, env]) => {
  const stderr = expect.stringMatching(/MLFLOW_EXPERIMENT_ID.*--experiment-name/);
  expect(await submit(name, env)).toMatchObject({ exitCode: 2, stderr });
  expect(await ns.get('ProjectRun', name)).toBeUndefined();
});
