import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { calls } from '../faults/call.js';
import { refuse } from '../faults/faults.js';
import { FaultProxy } from '../faults/proxy.js';
import {
  operatorKubeconfig,
  type OperatorOptions,
  ROOT,
  shellRun,
  standInKubelet,
  startOperator,
  until,
  useNamespace,
} from '../harness/index.js';

const ns = useNamespace({ operator: false });

async function start(options: OperatorOptions = {}) {
  const operator = await startOperator({ namespaces: [ns.name], ...options });
  onTestFinished(async () => {
    await operator.stop('SIGKILL');
  });
  return operator;
}

test('it logs JSON with the namespace and name of the run, and counts the run in /metrics', async () => {
  const operator = await start();
  const kubelet = standInKubelet(ns);
  await ns.create(shellRun('logged', 'true'));
  await kubelet.finish(await kubelet.start('logged'));
  await ns.waitForRun('logged', 'Succeeded');
  await until('the ending to be logged', () => operator.log().includes('Succeeded'));

  const lines = operator
    .log()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  for (const line of lines)
    expect(Object.keys(line)).toEqual(expect.arrayContaining(['level', 'message', 'timestamp']));
  expect(lines).toContainEqual(expect.objectContaining({ level: 'info', namespace: ns.name, name: 'logged' }));

  const response = await fetch(`${operator.url}/metrics`);
  expect(response.headers.get('content-type')).toContain('version=0.0.4');
  expect(await response.text()).toMatch(/^projectrun_runs\{.*phase="Succeeded".*\} 1$/m);
});

test('it logs readable lines on a terminal', async () => {
  const command = `${process.execPath} dist/projectrun.js operator -n ${ns.name} --http-host 127.0.0.1 --http-port 0`;
  const env = { KUBECONFIG: await operatorKubeconfig() };
  // script gives it a terminal, on which Ctrl-C is a byte.
  const terminal = execa('script', ['--quiet', '--return', '--command', `exec ${command}`, '/dev/null'], {
    cwd: ROOT,
    env,
  });
  let output = '';
  terminal.stdout.on('data', (chunk) => (output += chunk));
  await until('the operator to be ready', () => output.includes('ready'));
  terminal.stdin.write('\x03');
  expect((await terminal).stdout).toMatch(/^\d\d:\d\d:\d\d\.\d+ info +ready namespaces=/m);
});

test('it is healthy at once, and ready only when it has seen the cluster', async () => {
  const proxy = await FaultProxy.start();
  onTestFinished(() => proxy.close());
  const recover = proxy.always(calls('list', 'pods'), refuse(503));
  const operator = await start({ server: proxy.url, ready: false });
  const statusOf = async (path: string) => (await fetch(operator.url + path)).status;
  await operator.until('to listen', () => operator.log().includes('listening'));
  expect([await statusOf('/healthz'), await statusOf('/readyz'), await statusOf('/other')]).toEqual([200, 503, 404]);

  recover();
  await operator.until('to be ready', async () => (await statusOf('/readyz')) === 200);
});

test('SIGTERM stops it cleanly and leaves the runs alone; the next one carries on', async () => {
  const operator = await start();
  const kubelet = standInKubelet(ns);
  await ns.create(shellRun('interrupted', 'true'));
  const pod = await kubelet.start('interrupted');
  await ns.waitForRun('interrupted', 'Running');

  expect(await operator.stop('SIGTERM')).toEqual({ exitCode: 0, signal: null });
  expect(operator.log()).not.toMatch(/"level":"(warn|error)"/);
  expect((await ns.get('Pod', pod.metadata.name)).metadata.deletionTimestamp).toBeUndefined();

  await kubelet.finish(pod);
  await start();
  await ns.waitForRun('interrupted', { phase: 'Succeeded', attempts: 1 });
});
