import { Command, Option } from 'commander';
import { isSweep } from './kinds.js';
import { withClusterOptions, withExamples, type ClusterOptions } from './options.js';
import { printJson } from './output.js';
import { connect, getAny } from './session.js';

export function describeCommand(): Command {
  const command = new Command('describe')
    .summary('say how a run or a sweep stands, why, and what to do')
    .description(
      'Says on one screen why a run waits or failed and what to do, with its attempts, metrics and outputs. For a sweep it shows the best runs.',
    )
    .argument('<run|sweep>', 'the name of a run, or sweep/NAME')
    .addOption(new Option('-o, --output <format>', 'print the object itself').choices(['json']));
  return withExamples(withClusterOptions(command), 'describe train', 'describe sweep/search').action(
    async (name: string, options: ClusterOptions & { output?: 'json' }) => {
      const [{ descriptionOf }, { sweepDescriptionOf }, session] = await Promise.all([
        import('./show/description.js'),
        import('./sweep/description.js'),
        connect(options),
      ]);
      const found = await getAny(session, name);
      if (options.output) {
        printJson(found);
        return;
      }
      const lines = isSweep(found)
        ? sweepDescriptionOf(found, options, Date.now(), process.stdout)
        : descriptionOf(found, options, Date.now(), process.stdout);
      console.log(lines.join('\n'));
    },
  );
}
