import { Command, Option } from 'commander';
import { withExamples } from './options.js';
import type { RenderOptions } from './render/jobs.js';

export function renderCommand(): Command {
  return withExamples(new Command('render'), 'render -f run.yaml')
    .summary('print the Job that a run would make')
    .description('Prints the Job that each ProjectRun in a file would make. Needs no cluster.')
    .requiredOption('-f, --filename <file>', 'ProjectRuns and their templates; - is standard input')
    .addOption(new Option('-o, --output <format>', 'json prints one List').choices(['yaml', 'json']).default('yaml'))
    .option('-n, --namespace <name>', 'for objects that name none')
    .action(async (options: RenderOptions) => (await import('./render/jobs.js')).printJobs(options));
}
