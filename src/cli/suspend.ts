import { Command } from 'commander';
import {
  withClusterOptions,
  withExamples,
  withSelection,
  type ClusterOptions,
  type SelectionOptions,
} from './options.js';
import { connect, selectWork } from './session.js';

type Options = ClusterOptions & SelectionOptions;

function action(which: 'suspension' | 'resumption'): (names: string[], options: Options) => Promise<void> {
  return async (names, options) => {
    const [requests, session] = await Promise.all([import('./follow/requests.js'), connect(options)]);
    const runs = await selectWork(session, names, options.selector);
    const asked = await requests.sendToAll(session, runs, requests[which]);
    await requests.awaitRecord(session, asked, requests[which], options.timeout);
  };
}

const TIMEOUT = 'the longest wait for the operator to record it (default: 30s)';

export function suspendCommand(): Command {
  const command = new Command('suspend')
    .summary('stop the pods of runs or sweeps until they are resumed')
    .description('Stops the pods of runs and frees their resources. On resume the program starts again from its top.');
  return withExamples(
    withClusterOptions(withSelection(command, TIMEOUT)),
    'suspend train',
    'suspend sweep/search',
  ).action(action('suspension'));
}

export function resumeCommand(): Command {
  const command = new Command('resume')
    .summary('start suspended runs or sweeps again')
    .description('Starts new pods for suspended runs. It uses no retry.');
  return withExamples(
    withClusterOptions(withSelection(command, TIMEOUT)),
    'resume train',
    'resume sweep/search',
  ).action(action('resumption'));
}
