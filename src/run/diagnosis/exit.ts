import type { Pod } from '../../kube/objects.js';
import { containersOf, type ContainerView, type Termination } from './containers.js';
import type { Failure } from './finding.js';
import { steadyRuntimeText, withDetail } from './text.js';

/** What shells and runtimes mean by these codes. */
const conventions: Record<number, string> = {
  126: 'command not executable',
  127: 'command not found',
  132: 'SIGILL: built for another CPU?',
  134: 'SIGABRT',
  135: 'SIGBUS: is /dev/shm too small?',
  137: 'SIGKILL: out of memory?',
  139: 'SIGSEGV',
  143: 'SIGTERM',
};

/** How shells, Python's multiprocessing, a DataLoader and torchrun say that a child got SIGKILL. */
const CHILD_KILLED = /^Killed$|\d+ Killed\b|killed by signal: Killed|SIGKILL|exit ?code\W+-9\b/m;

/** Puts the end of a container into words. */
export function explainExit(container: ContainerView, { reason, message, exitCode }: Termination): Failure {
  const { label, spec } = container;
  if (reason === 'OOMKilled') {
    const after = exitCode === 137 ? '' : `: one of its processes was killed, and it then exited with code ${exitCode}`;
    const advice = spec.resources?.limits?.memory ? '' : '; request what it needs';
    return { reason, message: outOfMemory(container) + after + advice, exitCode };
  }
  if (reason === 'StartError' || reason === 'ContainerCannotRun') {
    const cause = steadyRuntimeText(message ?? '')
      .replace(/^.*unable to start container process: (error during container init: )?/s, '')
      .replace(/: unknown$/, '');
    return { reason: 'StartError', message: withDetail(`${label} could not start`, cause), exitCode };
  }
  const meaning = conventions[exitCode];
  const summary = `${label} exited with code ${exitCode}${meaning ? ` (${meaning})` : ''}`;
  // With FallbackToLogsOnError the message is a log, whose last line tells the most.
  return { reason: 'NonZeroExit', message: withDetail(summary, message?.trim().split('\n').at(-1)), exitCode };
}

/** Adds that the runtime killed a process for memory, in a container that outlived it or is not the one to blame. */
export function withMemoryKills(message: string, pods: readonly Pod[]): string {
  const killed = pods.flatMap(containersOf).find(({ status }) => status.state?.terminated?.reason === 'OOMKilled');
  return killed ? `${message}; a process was killed when ${outOfMemory(killed)}` : message;
}

/** Not every runtime reports a child that was killed for memory, but its parent mostly does. */
export function withMemoryHint(message: string, logTail: string): string {
  if (message.includes('memory') || !CHILD_KILLED.test(logTail)) return message;
  return `${message}; its log tells of a process that was killed, most often for lack of memory`;
}

function outOfMemory({ label, spec }: ContainerView): string {
  const limit = spec.resources?.limits?.memory;
  return `${label} ${limit ? `went over its memory limit of ${limit}` : 'ran out of memory'}`;
}
