import { spawnSync } from 'node:child_process';
import { constants } from 'node:os';
import type { RemoteCommand } from '../../kube/exec.js';

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const;

/** Undoes what an editor leaves on when it is cut off: its screen, cursor keys, mouse, paste mode, cursor and colours. */
const RESET = '\x1b[?1047l\x1b[?1l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2004l\x1b[?25h\x1b[0m\n';

/** Gives the command our terminal, with every key and its size, until it exits. */
export async function lendTerminal(remote: RemoteCommand): Promise<number> {
  const { stdin, stdout } = process;
  const resize = (): void => remote.resize(stdout.columns, stdout.rows);
  const restore = (wasCutOff: boolean): void => {
    stdout.off('resize', resize);
    for (const signal of SIGNALS) process.off(signal, onSignal);
    // After a hang-up there is no terminal left to restore.
    stdin.on('error', () => undefined).setRawMode(false);
    if (wasCutOff) stdout.write(RESET);
  };
  const onSignal = (signal: NodeJS.Signals): void => {
    restore(signal !== 'SIGHUP');
    process.kill(process.pid, signal);
  };
  resize();
  stdout.on('resize', resize);
  for (const signal of SIGNALS) process.on(signal, onSignal);
  stdin.setRawMode(true);
  // Node's raw mode still turns a line feed into a new line, which garbles programs that move the cursor with it.
  spawnSync('stty', ['-opost'], { stdio: ['inherit', 'ignore', 'ignore'] });
  let status: number | undefined;
  try {
    return (status = await remote.exited);
  } finally {
    restore(status === undefined || status === KILLED);
  }
}

/** The exit status of every process in a container that stops. */
export const KILLED = 128 + constants.signals.SIGKILL;
