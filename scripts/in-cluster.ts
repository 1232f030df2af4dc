import { InvalidArgumentError } from 'commander';
import { type ClusterOptions, tsx, withCluster } from '../test/harness/cluster/cluster.js';
import { build, FOREGROUND, main } from '../test/harness/command.js';

export function positive(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above zero.');
  return Number(text);
}

/** Runs the body in a cluster: from outside one, it builds the operator, starts one, and runs this script again there. */
export function inCluster(script: string, options: ClusterOptions, body: () => Promise<undefined>) {
  return main(async () => {
    if (process.env.HARNESS_CLUSTER) return body();
    await build();
    const args = [...tsx(script), ...process.argv.slice(2)];
    return withCluster(
      options,
      async (cluster) => (await cluster.run(process.execPath, args, FOREGROUND)).exitCode ?? 1,
    );
  });
}
