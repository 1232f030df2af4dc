import { cpSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa, type Options } from 'execa';
import { CLI, ROOT, scratchDir } from '../harness/paths.js';
import { python } from '../harness/tools/pinned.js';
import { writeFiles } from './files.js';
import { mlflowServer } from './mlflow.tools.js';

/** Offline, with the setuptools that is beside it. */
export const pip = (command: string, args: string[], options: Pick<Options, 'env'> = {}) =>
  execa(
    python.bin('python'),
    ['-m', 'pip', command, '--no-index', '--no-build-isolation', '--no-cache-dir', ...args],
    options,
  );

/** A build writes into the folder that it builds. */
export function copyOfPlugin(target = scratchDir('plugin-source')) {
  const filter = (path: string) => !/^(build|__pycache__|\..*|.*\.egg-info)$/.test(basename(path));
  cpSync(join(ROOT, 'python'), target, { recursive: true, filter });
  return target;
}

/** Gives the folder to put on PYTHONPATH. */
export async function installPlugin(source = copyOfPlugin(), options?: Pick<Options, 'env'>) {
  const site = scratchDir('plugin');
  await pip('install', ['--no-compile', '--target', site, source], options);
  return site;
}

/** The variables of a user who has the plugin and our command line. */
export function pluginEnv(site: string, kubeconfig: string) {
  // A copy, since another build on a kept cluster empties dist/ for a moment.
  const cli = writeFiles(scratchDir('cli'), { 'package.json': '{"type": "module"}' });
  cpSync(dirname(CLI), cli, { recursive: true });
  const bin = writeFiles(scratchDir('bin'), { projectrun: { link: join(cli, basename(CLI)) } });
  return {
    PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter),
    PYTHONPATH: site,
    KUBECONFIG: kubeconfig,
    MLFLOW_TRACKING_URI: mlflowServer.url,
    MLFLOW_DISABLE_TELEMETRY: 'true',
  };
}

/** `mlflow run . --backend projectrun`, in a process group of its own as under a shell. It never throws. */
export function mlflowRunCommand(cwd: string, env: Record<string, string>, config: object, args: string[] = []) {
  const backend = ['--backend', 'projectrun', '--backend-config', JSON.stringify(config)];
  const options = { cwd, env, reject: false, detached: true };
  return execa(python.bin('python'), ['-m', 'mlflow', 'run', '.', ...backend, ...args], options);
}

interface Answer {
  value?: any;
  /** The exception's class and message. */
  error?: string;
  stdout: string;
}

/** One Python for many cells, since importing MLflow takes seconds. Run one cell at a time. */
export function startPython(cwd: string, env: Record<string, string>) {
  const child = execa(python.bin('python'), [join(import.meta.dirname, 'python-session.py')], {
    cwd,
    env,
    reject: false,
    stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
  });
  const answers = createInterface(child.stdio[3])[Symbol.asyncIterator]();
  const attempt = async (code: string): Promise<Answer> => {
    child.stdin.write(`${JSON.stringify(code)}\n`);
    const { value, done } = await answers.next();
    if (done) throw new Error(`Python ended: ${(await child).stderr}`);
    return JSON.parse(value);
  };
  return {
    attempt,
    /** Gives the value of the last expression, and throws what Python raises. */
    async run(code: string) {
      const { value, error } = await attempt(code);
      if (error) throw new Error(error);
      return value;
    },
    interrupt: () => child.kill('SIGINT'),
    stop: () => void child.kill('SIGKILL'),
  };
}
