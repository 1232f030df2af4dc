import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { beforeAll, describe, expect, test, type TestContext } from 'vitest';
import {
  bashImage,
  BUSYBOX,
  CLI,
  credentials,
  serviceAccountToken,
  shellRun,
  until,
  useNamespace,
  writeKubeconfig,
} from '../harness/index.js';
import { runFiles } from '../support/environments.js';
import { packageServer, venvImage } from '../support/packages.tools.js';
import { listenTo } from '../support/projects.js';
import { noShellImage } from '../support/shells.tools.js';
import { inTerminal, quoted } from '../support/terminal.js';

const ns = useNamespace();
const shell = (args: string[], options = {}) => ns.cli(['shell', ...args], { input: '', ...options });
const allRunning = (run: string, count = 1) =>
  ns.waitForPods(run, (pods) => {
    const running = pods.filter(({ status }) => status.containerStatuses?.every(({ state }: any) => state.running));
    return running.filter(({ metadata }) => metadata.labels['projectrun.dev/role'] === 'main').length === count;
  });

beforeAll(async () => {
  const containers = [
    { name: 'main' },
    { name: 'plain', image: BUSYBOX, command: ['sleep', '600'] },
    { name: 'bare', image: noShellImage.ref, command: ['sleep', '600'] },
  ];
  const jobTemplate = { spec: { template: { spec: { terminationGracePeriodSeconds: 1, containers } } } };
  await ns.create(shellRun('live', 'sleep 600', { image: bashImage.ref, jobTemplate }));
  await allRunning('live');
});

/** The terminal outlives the command, and shows its process ID, its exit status and the settings before and after. */
async function openTerminal(args: string[], { onTestFinished }: TestContext, KUBECONFIG = ns.kubeconfig) {
  const command = quoted('sh', '-c', 'echo "pid $$."; exec "$@"', 'sh', process.execPath, CLI, 'shell', ...args);
  const line = `before=$(stty -g); ${command}; echo "status $?."; [ "$before" = "$(stty -g)" ]; echo "changed $?."`;
  const terminal = inTerminal(line, { env: { KUBECONFIG } });
  onTestFinished(terminal.close);
  const [, pid] = await terminal.shows(/pid (\d+)\./);
  const ending = async () => {
    const [, status, changed] = await terminal.shows(/status (\d+)\.\s+changed (\d)\./);
    return { status: Number(status), isRestored: changed === '0' };
  };
  return { ...terminal, pid: Number(pid), ending };
}

/** A way to the API server that can be cut, WebSockets and all. */
async function cuttable({ onTestFinished }: TestContext) {
  const { hostname, port } = new URL(credentials().server);
  const sockets: Socket[] = [];
  const server = createServer((near) => {
    const far = connect(Number(port), hostname);
    sockets.push(...[near, far].map((socket) => socket.on('error', () => undefined)));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(() => {
    server.close();
    cut();
  });
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { cut, KUBECONFIG: writeKubeconfig({ server: url, namespace: ns.name }) };
}

describe.concurrent('a command', () => {
  test('gets its arguments as they are, and gives its two outputs and its exit status', async () => {
    const words = ['', 'a b', '$(HOME) $HOME *', '+&=%20#', 'é\n', '-n', '--'];
    const result = await shell(['live', '--', 'sh', '-c', 'printf "[%s]" "$@"; echo oh >&2; exit 42', 'sh', ...words]);
    expect(result).toMatchObject({ exitCode: 42, stdout: words.map((word) => `[${word}]`).join(''), stderr: 'oh' });
  });

  test('gets all its input and the end of it, and a reader that comes late loses nothing', async () => {
    const input = randomBytes(20 * 2 ** 20);
    const copying = execa(process.execPath, [CLI, 'shell', 'live', '--', 'sh', '-c', 'cat; echo done >&2'], {
      env: { KUBECONFIG: ns.kubeconfig },
      input,
      buffer: false,
    });
    // Unlike no reader at all, this keeps Node from discarding the output.
    copying.stdout.on('readable', () => undefined);
    await listenTo(copying.stderr)('done');
    expect((await buffer(copying.stdout)).equals(input)).toBe(true);
    expect((await copying).exitCode).toBe(0);
  });

  test('returns though its input stays open', async () => {
    expect(await ns.cli(['shell', 'live', '--', 'echo', 'hi'])).toMatchObject({ exitCode: 0, stdout: 'hi' });
  });

  test('whose connection is lost exits with 3', async (context) => {
    const { cut, KUBECONFIG } = await cuttable(context);
    const running = ns.cli(['shell', 'live', '--', 'sh', '-c', 'echo started; sleep 600'], { env: { KUBECONFIG } });
    await listenTo(running.stdout)('started');
    cut();
    expect(await running).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('lost the connection') });
  });

  test('runs in the rank that is asked for', async () => {
    await ns.create(shellRun('ranks', 'sleep 600', { torch: { nodes: 2 } }));
    await allRunning('ranks', 2);
    expect((await shell(['ranks', '--rank', '1'], { input: 'echo rank $PET_NODE_RANK' })).stdout).toBe('rank 1');
  });

  test("starts in the code's folder, with the environment's Python", async () => {
    await packageServer.start();
    const spec = { image: venvImage.ref, environment: {}, command: ['sleep', '600'] };
    await runFiles(ns, 'python', { 'requirements.txt': 'alpha', 'show.py': 'import alpha; print("found")' }, spec);
    await allRunning('python');
    expect(await shell(['python', '--', 'python', 'show.py'])).toMatchObject({ exitCode: 0, stdout: 'found' });
    expect(await shell(['python'], { input: 'python show.py' })).toMatchObject({ exitCode: 0, stdout: 'found' });
  });
});

describe.concurrent('a terminal', () => {
  test('has bash, follows the window, passes Ctrl-C on, and is restored', async (context) => {
    const terminal = await openTerminal(['live'], context);
    await terminal.shows(/bash-[\d.]+# /);
    terminal.type(`sh -c 'trap "echo inter""rupted; exit" INT; while sleep 0.1; do stty size; done'\r`);
    await terminal.shows(/30 200/);
    expect(await terminal.stty('-a')).toMatch(/-opost.*-isig -icanon/s);
    await terminal.stty('rows', '50', 'cols', '120');
    await terminal.shows(/50 120/);
    terminal.type('\x03');
    await terminal.shows(/interrupted.*# /s);
    terminal.type('exit 7\r');
    expect(await terminal.ending()).toEqual({ status: 7, isRestored: true });
  });

  test('has sh where there is no bash, and is restored after a signal', async (context) => {
    const terminal = await openTerminal(['live', '-c', 'plain'], context);
    await terminal.shows(/\/ # /);
    process.kill(terminal.pid, 'SIGTERM');
    expect(await terminal.ending()).toEqual({ status: 143, isRestored: true });
  });

  test("is a command's too, and is restored when the connection is lost", async (context) => {
    const { cut, KUBECONFIG } = await cuttable(context);
    const terminal = await openTerminal(['live', '--', 'sh', '-c', 'tty; sleep 600'], context, KUBECONFIG);
    await terminal.shows(/\/dev\/pts\/\d/);
    cut();
    expect(await terminal.ending()).toEqual({ status: 3, isRestored: true });
    expect(terminal.raw()).toContain('\x1b[?25h');
  });
});

describe.concurrent('one line tells of', () => {
  test.for<[string, number, string]>([
    ['live -c bare', 2, 'container "bare" has no shell: name a program that its image has, after --'],
    ['live -- pyhton', 127, 'container "main" has no program "pyhton"'],
    ['live -- /etc/passwd', 126, 'container "main" cannot run "/etc/passwd": permission denied'],
    ['live -c mian', 2, 'the run has no container "mian": it has main, plain, bare'],
    ['live head -n 3', 2, 'put -- before the command, as in `projectrun shell live -- ls -l`'],
  ])('shell %s', async ([line, exitCode, message]) => {
    expect(await shell(line.split(' '))).toMatchObject({ exitCode, stdout: '', stderr: `projectrun: ${message}` });
  });

  test('a missing right', async () => {
    const rules = [{ apiGroups: ['', 'projectrun.dev'], resources: ['pods', 'projectruns'], verbs: ['get', 'list'] }];
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'reader' } };
    const subjects = [{ kind: 'ServiceAccount', name: 'default', namespace: ns.name }];
    await ns.create({ ...rbac, kind: 'Role', rules });
    await ns.create({ ...rbac, kind: 'RoleBinding', roleRef: { kind: 'Role', name: 'reader' }, subjects });
    const KUBECONFIG = writeKubeconfig({ token: await serviceAccountToken(ns, 'default'), namespace: ns.name });
    await until('the role to apply', () => ns.kubectl(['get', 'pods'], { env: { KUBECONFIG } }));
    expect(await shell(['live'], { env: { KUBECONFIG } })).toMatchObject({
      exitCode: 2,
      stderr: `projectrun: you may not enter pods in namespace ${ns.name}: ask for get and create on pods/exec`,
    });
  });
});
