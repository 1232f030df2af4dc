import { Command, InvalidArgumentError, Option } from 'commander';
import { wholeNumber, withClusterOptions, withExamples, type ClusterOptions } from './options.js';
import { connect } from './session.js';
import type { ListOptions } from './show/list.js';
import type { Order } from './show/runs-table.js';

function order(text: string): Order {
  const [, minus, field, group, name] =
    /^(-?)(?:(name|owner|phase|age|duration|progress)|(metrics|parameters)\.(.+))$/s.exec(text) ?? [];
  if (minus !== undefined) return { by: (field ?? group) as Order['by'], name, isDescending: minus !== '' };
  throw new InvalidArgumentError(
    'It must be name, owner, phase, age, duration, progress, metrics.NAME or parameters.NAME.',
  );
}

export function listCommand(): Command {
  const command = new Command('list')
    .summary('list runs, sweeps or schedules')
    .description('Lists runs, the newest first. A terminal gets what fits it, and a pipe everything.')
    .argument('[sweep|schedule]', 'sweeps or schedules, for those; or sweep/NAME or schedule/NAME, for its runs')
    .option('-l, --selector <labels>', 'the runs with these labels, such as team=vision')
    .addOption(new Option('-A, --all-namespaces', 'the runs of every namespace').conflicts('namespace'))
    .option('--mine', 'the runs that you submitted')
    .option('--parameters', "show each run's parameters, or its command")
    .option(
      '--sort <field>',
      'such as duration or metrics.loss, the least first; -metrics.accuracy for the greatest',
      order,
    )
    .option('--limit <count>', 'the most runs to show; 0 is all (default: on a terminal, a screenful)', wholeNumber)
    .option('-w, --watch', 'go on showing changes until Ctrl-C')
    .addOption(new Option('-o, --output <format>', 'json prints one List').choices(['json', 'name']));
  return withExamples(
    withClusterOptions(command),
    'list --mine',
    'list -l team=vision --parameters --sort metrics.loss',
    'list sweeps',
    'list sweep/search',
    'list schedules',
  ).action(async (what: string | undefined, options: ClusterOptions & ListOptions) => {
    const [{ listRuns }, session] = await Promise.all([import('./show/list.js'), connect(options)]);
    await listRuns(options.allNamespaces ? { ...session, namespace: '' } : session, what, options);
  });
}
