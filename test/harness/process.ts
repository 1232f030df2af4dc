import { spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync, statSync } from 'node:fs';
import { type Falsy, until } from './until.js';

export interface ProcessOptions {
  logFile: string;
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Outlive the caller. It still ends with the cluster. */
  detached?: boolean;
}

/** A program in the background, with its output in a file. */
export function startProcess(name: string, command: string[], { logFile, cwd, env, detached }: ProcessOptions) {
  const logStart = existsSync(logFile) ? statSync(logFile).size : 0;
  const output = openSync(logFile, 'a');
  const [file, ...args] = detached ? command : ['setpriv', '--pdeathsig', 'KILL', ...command];
  const child = spawn(file!, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', output, output],
    detached,
  });
  closeSync(output);
  if (detached) child.unref();

  const log = () => readFileSync(logFile).subarray(logStart).toString();
  const ended = new AbortController();
  const exited = new Promise<{ exitCode: number | null; signal: string | null }>((resolve) => {
    child.on('error', (error) => {
      ended.abort(error);
      resolve({ exitCode: null, signal: null });
    });
    child.on('exit', (exitCode, signal) => {
      // After stop(), the log's folder may be gone already.
      const tail = child.killed ? '' : `:\n${log().slice(-4000)}`;
      ended.abort(new Error(`${name} ended (${signal ?? exitCode})${tail}`));
      resolve({ exitCode, signal });
    });
  });

  return {
    pid: child.pid!,
    exited,
    log,
    /** Like `until`, but fails at once, with the log, if the program ends. */
    until: <T>(what: string, check: () => T | Falsy | Promise<T | Falsy>) =>
      until(`${name} ${what} (see ${logFile})`, check, { signal: ended.signal, interval: 100 }),
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}
export type Process = ReturnType<typeof startProcess>;
