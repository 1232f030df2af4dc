import { Option, type Command } from 'commander';
import type { ScheduleSpec } from '../../api/schedule.js';
import { wholeNumber } from '../options.js';
import { CliError } from '../output.js';
import { timeLimit, type RunOptions } from '../run-flags.js';

export interface ScheduleOptions extends RunOptions, Pick<ScheduleSpec, 'timeZone' | 'keep' | 'startingDeadline'> {
  concurrency?: ScheduleSpec['concurrencyPolicy'];
}

export function withSchedule(command: Command): Command {
  return command
    .optionsGroup('At set times:')
    .addOption(
      new Option(
        '--schedule <cron>',
        "make a schedule that runs it at these times, such as '0 2 * * *', @daily or '@every 6h'",
      ).conflicts('runId'),
    )
    .option('--time-zone <zone>', 'the zone of those times, such as Europe/Paris (default: UTC)')
    .addOption(
      new Option(
        '--concurrency <policy>',
        'if the last run has not ended: skip the time, start beside it, or cancel it (default: Forbid)',
      ).choices(['Forbid', 'Allow', 'Replace']),
    )
    .option('--keep <count>', 'how many ended runs stay (default: 30)', wholeNumber)
    .option('--starting-deadline <duration>', 'skip a time that cannot start within this, such as 1h', timeLimit);
}

export function refuseWithoutSchedule({ timeZone, concurrency, keep, startingDeadline }: ScheduleOptions): void {
  const flags = { 'time-zone': timeZone, concurrency, keep, 'starting-deadline': startingDeadline };
  const [flag] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (flag) throw new CliError(`--${flag} needs --schedule`);
}
