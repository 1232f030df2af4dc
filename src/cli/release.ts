import { Command } from 'commander';
import { withClusterOptions, withExamples, type ClusterOptions } from './options.js';
import { connect } from './session.js';

export function releaseCommand(): Command {
  const command = new Command('release')
    .summary("take the operator's finalizers off, after uninstalling it")
    .description(
      "Takes the operator's finalizers off pods, Jobs and runs, so that they can be deleted while no operator runs. " +
        'Nothing is stopped, and an operator puts back what it needs.',
    )
    .option('-A, --all-namespaces', 'in every namespace');
  return withExamples(withClusterOptions(command), 'release -A').action(
    async (options: ClusterOptions & { allNamespaces?: boolean }) => {
      const [{ releaseAll }, { client, namespace }] = await Promise.all([import('./finalizers.js'), connect(options)]);
      await releaseAll(client, options.allNamespaces ? undefined : namespace);
    },
  );
}
