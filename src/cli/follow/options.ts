import { type Command, InvalidArgumentError } from 'commander';
import { DURATION, millisecondsOf } from '../../api/values.js';

export interface SelectionOptions {
  selector?: string;
  /** In milliseconds. */
  timeout?: number;
}

export function milliseconds(text: string): number {
  if (new RegExp(DURATION).test(text)) return millisecondsOf(text);
  throw new InvalidArgumentError('It must be a duration such as 90s, 1h30m or 7d.');
}

export function withSelection(command: Command): Command {
  return command
    .argument('[runs...]', 'the names of the runs')
    .option('-l, --selector <labels>', 'the runs with these labels, such as sweep=lr')
    .option('--timeout <duration>', 'the longest wait, such as 90s or 2h (default: no limit)', milliseconds);
}
