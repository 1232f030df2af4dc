import { Command, Option } from 'commander';
import { withClusterOptions, withExamples, type ClusterOptions } from './options.js';
import { printJson } from './output.js';
import { connect, getRun } from './session.js';

export function describeCommand(): Command {
  const command = new Command('describe')
    .summary('say how a run stands, why, and what to do')
    .description('Says on one screen why a run waits or failed and what to do, with its attempts, metrics and outputs.')
    .argument('<run>', 'the name of the run')
    .addOption(new Option('-o, --output <format>', 'print the ProjectRun itself').choices(['json']));
  return withExamples(withClusterOptions(command), 'describe train').action(
    async (name: string, options: ClusterOptions & { output?: 'json' }) => {
      const [{ descriptionOf }, session] = await Promise.all([import('./show/description.js'), connect(options)]);
      const run = await getRun(session, name);
      if (options.output) printJson(run);
      else console.log(descriptionOf(run, options, Date.now(), process.stdout).join('\n'));
    },
  );
}
