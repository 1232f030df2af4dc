import { keptCluster, withCluster } from './cluster/cluster.js';
import { build, FOREGROUND, main, VITEST } from './command.js';
import { ROOT } from './paths.js';
import { SetupError } from './prerequisites.js';
import { declarations, installAll } from './tools/declared.js';

const USAGE = `Usage: npm run cluster -- COMMAND
  up               start a cluster that stays up
  test [ARGS...]   run tests on it, with the operator as a local process; ARGS go to Vitest
  run CMD...       run a command inside it, such as kubectl or bash
  down             end it
  tools            only install what the tests need`;

const [command, ...args] = process.argv.slice(2);
const cluster = keptCluster();
const installTools = async () => installAll((await declarations()).tools);

await main(async () => {
  switch (command) {
    case 'up':
      await withCluster({ level: 'node', keepable: true }, (started) => started.keep());
      console.log(`The cluster is up, with its logs in ${cluster.dir}. Try: npm run cluster -- run kubectl get nodes`);
      return 0;
    case 'test':
      await Promise.all([installTools(), build()]);
      return (await cluster.run(VITEST, ['run', ...args], { ...FOREGROUND, cwd: ROOT })).exitCode ?? 1;
    case 'run':
      return (
        (await cluster.run(args[0] ?? 'bash', args.slice(1), { ...FOREGROUND, cwd: process.env.INIT_CWD })).exitCode ??
        1
      );
    case 'down':
      await cluster.stop();
      return 0;
    case 'tools':
      await installTools();
      return 0;
    default:
      throw new SetupError(USAGE);
  }
});
