import type { ContainerView, Termination } from './containers.js';
import type { Failure } from './finding.js';
import { steadyRuntimeText, withDetail } from './text.js';

/** What shells and runtimes mean by these codes. */
const conventions: Record<number, string> = {
  126: 'command not executable',
  127: 'command not found',
  132: 'SIGILL: built for another CPU?',
  134: 'SIGABRT',
  135: 'SIGBUS: is /dev/shm too small?',
  137: 'SIGKILL',
  139: 'SIGSEGV',
  143: 'SIGTERM',
};

/** Puts the end of a container into words. */
export function explainExit({ label, spec }: ContainerView, { reason, message, exitCode }: Termination): Failure {
  if (reason === 'OOMKilled') {
    const limit = spec.resources?.limits?.memory;
    const cause = limit ? `went over its memory limit of ${limit}` : 'ran out of memory; request what it needs';
    return { reason, message: `${label} ${cause}`, exitCode };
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
