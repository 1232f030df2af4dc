import { isatty } from 'node:tty';
import { LAUNCHER } from '../../features/environment/installer.js';
import { ConnectionError, hasStatus } from '../../kube/errors.js';
import { ExecError, RemoteCommand } from '../../kube/exec.js';
import type { Container } from '../../kube/objects.js';
import { oneLine } from '../../workload/diagnosis/messages.js';
import { CliError, EXIT, say } from '../output.js';
import { getRun, type Session } from '../session.js';
import { findTarget, type PodChoice, type Target } from './target.js';
import { KILLED, lendTerminal } from './terminal.js';

/** As a shell would exit. */
const [CANNOT_EXECUTE, NOT_FOUND] = [126, 127];

/** Runs `words`, or else a shell, in one of a run's containers. Returns its exit status. */
export async function enter(session: Session, name: string, words: string[], choice: PodChoice): Promise<number> {
  const run = await getRun(session, name);
  const target = await findTarget(session, run, choice);
  const { stdin, stdout, stderr } = process;
  // A terminal merges the two outputs and rewrites line ends, so a command gets one only if nothing is redirected.
  const tty = isatty(0) && isatty(1) && (words.length === 0 || isatty(2));
  const remote = await RemoteCommand.start(session.client.connection, {
    pod: target.pod.metadata,
    container: target.container.name,
    command: commandFor(target.container, words),
    ...{ tty, stdout, stderr },
  }).catch((error: unknown) => {
    throw whyRefused(error, target);
  });
  if (!remote.canEndInput)
    stdin.once('data', () =>
      stdin.once('end', () => say('warning: the command is not told that its input ended: that needs Kubernetes 1.30')),
    );
  stdin.on('error', () => remote.stdin.end()).pipe(remote.stdin);
  try {
    const status = await (tty ? lendTerminal(remote) : remote.exited);
    if (tty && status === KILLED)
      say(
        `killed, as when the container stops or runs out of memory: see \`projectrun describe ${run.metadata.name}\``,
      );
    return status;
  } catch (error) {
    throw whyNoStatus(error, target, words);
  } finally {
    // Input that is still open would keep us from exiting.
    stdin.destroy();
  }
}

export function commandFor(container: Container, words: string[]): string[] {
  const hasEnvironment = container.command?.includes(LAUNCHER) ?? false;
  // An image's .bashrc may activate a Python of its own, ahead of the environment's.
  const bash = hasEnvironment ? 'bash --norc' : 'bash';
  const shell = ['sh', '-c', `if command -v bash >/dev/null; then exec ${bash}; else exec sh; fi`];
  return [...(hasEnvironment ? ['sh', LAUNCHER] : []), ...(words.length > 0 ? words : shell)];
}

function whyRefused(error: unknown, { pod }: Target): unknown {
  const { name, namespace } = pod.metadata;
  if (hasStatus(error, 403))
    return new CliError(`you may not enter pods in namespace ${namespace}: ask for get and create on pods/exec`);
  if (hasStatus(error, 404)) return new CliError(`pod ${name} has just gone: try again when the run has another`);
  if (hasStatus(error, 400))
    return new CliError(`cannot enter pod ${name}: it has just ended, or a proxy on the way does not pass WebSockets`);
  if (hasStatus(error, 500, 502, 503, 504))
    return new CliError(`cannot enter pod ${name} (${error.message}): check that its node is up`, EXIT.unknown);
  return error;
}

function whyNoStatus(error: unknown, { pod, container }: Target, [program]: string[]): unknown {
  if (error instanceof ConnectionError) {
    const message = `lost the connection to pod ${pod.metadata.name} (${error.message}): what you started may still run`;
    return new CliError(message, EXIT.unknown);
  }
  if (!(error instanceof ExecError)) return error;
  const where = `container "${container.name}"`;
  // In the words of runc and crun.
  const isMissing = /executable file .*not found|exec.*: no such file or directory/i.test(error.message);
  if (isMissing && program === undefined)
    return new CliError(`${where} has no shell: name a program that its image has, after --`);
  if (isMissing) return new CliError(`${where} has no program ${JSON.stringify(program)}`, NOT_FOUND);
  const [, cause] = /exec.*: (permission denied|is a directory|exec format error)/i.exec(error.message) ?? [];
  if (cause) return new CliError(`${where} cannot run ${JSON.stringify(program ?? 'sh')}: ${cause}`, CANNOT_EXECUTE);
  return new CliError(`no exit status came from pod ${pod.metadata.name}: ${oneLine(error.message)}`, EXIT.unknown);
}
