import { InvalidSpec } from '../api/values.js';
import { ApiError, ConnectionError, KubeconfigError, messageOf } from '../kube/errors.js';
import { oneLine, printable } from '../workload/diagnosis/messages.js';

export const EXIT = { succeeded: 0, failed: 1, badInput: 2, unknown: 3 } as const;

/** Ends the program with one line on standard error. */
export class CliError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.badInput,
  ) {
    super(message);
  }
}

/** Prints an error, and returns the exit status that it stands for. */
export function report(error: unknown): number {
  console.error(`projectrun: ${printable(messageOf(error))}`);
  if (error instanceof CliError) return error.exitCode;
  if (error instanceof InvalidSpec || error instanceof KubeconfigError) return EXIT.badInput;
  if (error instanceof ApiError) return error.status < 500 && error.status !== 429 ? EXIT.badInput : EXIT.unknown;
  return error instanceof ConnectionError ? EXIT.unknown : EXIT.failed;
}

/** Our own words go to standard error, so that standard output is the program's alone. */
export function say(text: string): void {
  console.error(oneLine(text));
}
