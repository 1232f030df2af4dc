import { Command } from 'commander';
import { isSchedule } from './kinds.js';
import {
  withClusterOptions,
  withExamples,
  withSelection,
  type ClusterOptions,
  type SelectionOptions,
} from './options.js';
import { connect, selectNamed } from './session.js';

type Options = ClusterOptions & SelectionOptions;

function action(which: 'suspension' | 'resumption'): (names: string[], options: Options) => Promise<void> {
  return async (names, options) => {
    const [requests, ofSchedules, session] = await Promise.all([
      import('./follow/requests.js'),
      import('./schedule/requests.js'),
      connect(options),
    ]);
    const found = await selectNamed(session, names, options.selector);
    // Schedules first, so that none starts a run meanwhile.
    const schedules = await requests.sendToAll(session, found.filter(isSchedule), ofSchedules[which]);
    const runs = await requests.sendToAll(
      session,
      found.filter((each) => !isSchedule(each)),
      requests[which],
    );
    await Promise.all([
      requests.awaitRecord(session, schedules, ofSchedules[which], options.timeout),
      requests.awaitRecord(session, runs, requests[which], options.timeout),
    ]);
  };
}

const TIMEOUT = 'the longest wait for the operator to record it (default: 30s)';

export function suspendCommand(): Command {
  const command = new Command('suspend')
    .summary('stop the pods of runs or sweeps, or the times of schedules, until they are resumed')
    .description(
      'Stops the pods of runs and frees their resources. On resume the program starts again from its top. A schedule lets its times pass, and its runs go on.',
    );
  return withExamples(
    withClusterOptions(withSelection(command, TIMEOUT, { takesSchedules: true })),
    'suspend train',
    'suspend sweep/search',
    'suspend schedule/nightly',
  ).action(action('suspension'));
}

export function resumeCommand(): Command {
  const command = new Command('resume')
    .summary('start suspended runs, sweeps or schedules again')
    .description('Starts new pods for suspended runs. It uses no retry. A schedule goes on from its next time.');
  return withExamples(
    withClusterOptions(withSelection(command, TIMEOUT, { takesSchedules: true })),
    'resume train',
    'resume sweep/search',
  ).action(action('resumption'));
}
