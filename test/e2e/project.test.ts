import { expect, test } from 'vitest';
import { bashImage, projectRun, useNamespace } from '../harness/index.js';
import { listenTo, mlproject } from '../support/projects.js';

const ns = useNamespace();
const shells: [string, string?][] = [['bash', bashImage.ref], ['sh']];

test.concurrent('the example runs both halves of its command', async () => {
  await ns.kubectl(['apply', '-f', 'examples/project.yaml']);
  const run = await ns.waitForRun('project', 'Succeeded');
  expect(await ns.logs('project')).toBe(`preparing demo\ntraining 3 epochs at 1e-05 --note it's a "first" try\n`);
  expect(run.status.warnings).toBeUndefined();
});

test.concurrent.for(shells)('under %s, values arrive byte for byte and the shell works', async ([shell, image]) => {
  const value = `it's "$(WINS)" $$ $$(HOME) \`id\` \\ ; é😀\nnext {x}`;
  const command = 'echo ${{BASH_VERSION:+ba}}sh $(echo piped | cat)\nprintf "[%s]" "$PAIR" "$WINS" {x}\n';
  const environment = [
    ['PAIR', '$(WINS) $$'],
    ['WINS', 'project'],
  ];
  const text = mlproject(command, { x: 'str' }, { docker_env: { image: 'busybox:1.37', environment } });
  const project = { mlproject: text, parameters: { x: value, 'a b; c': '' } };
  await ns.create(projectRun(shell, { image, project, env: [{ name: 'WINS', value: 'run' }] }));
  await ns.waitForRun(shell, 'Succeeded');
  expect(await ns.logs(shell)).toBe(`${shell} piped\n[$(WINS) $$][run][${value}][--a b; c][]`);
});

test.concurrent.for(shells)('under %s, SIGTERM reaches the program, which has time to save', async ([shell, image]) => {
  const name = `term-${shell}`;
  const train = `trap "sleep 1; echo saved; exit 0" TERM; echo ready; while :; do sleep 0.1; done`;
  const project = {
    mlproject: mlproject('true && sh -c {train} && echo went on', { train: 'str' }),
    parameters: { train },
  };
  const jobTemplate = { spec: { template: { spec: { terminationGracePeriodSeconds: 600 } } } };
  await ns.create(projectRun(name, { image, project, jobTemplate }));
  const log = ns.cli(['logs', '-f', name]);
  await listenTo(log.stdout)('ready');
  await ns.patch('ProjectRun', name, { spec: { cancel: true } });
  await ns.waitForRun(name, 'Cancelled');
  expect((await log).stdout).toMatch(/saved$/);
});

test.concurrent('the failure of the second half fails the run, and what was not honoured is listed', async () => {
  const docker_env = { image: 'busybox:1.37', volumes: ['/data:/data'], environment: ['AWS_PROFILE'] };
  await ns.create(projectRun('half', { project: { mlproject: mlproject('true && exit 3', {}, { docker_env }) } }));
  const { status } = await ns.waitForRun('half', { phase: 'Failed', reason: 'NonZeroExit', exitCode: 3 });
  expect(status.warnings).toEqual([
    expect.stringContaining('docker_env.volumes ("/data:/data") are not mounted'),
    expect.stringContaining('does not copy "AWS_PROFILE"'),
  ]);
});

test.concurrent.for<[string, object, RegExp]>([
  ['no-image', { mlproject: 'entry_points: {main: {command: p}}' }, /no image: set spec.image or docker_env.image/],
  ['missing', { mlproject: mlproject('p', { alpha: 'float' }) }, /needs a value for "alpha"/],
  ['unknown', { mlproject: mlproject('p'), entryPoint: 'trian' }, /no entry point "trian" \(the project has: "main"\)/],
  ['damaged', { mlproject: mlproject('p'), parameters: { false: 5 } }, /quote the key/],
])('%s fails as InvalidSpec, with no Job', async ([name, project, message]) => {
  await ns.create(projectRun(name, { project }));
  const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'InvalidSpec' });
  expect(status.message).toMatch(message);
  expect(await ns.jobs(name)).toEqual([]);
});
