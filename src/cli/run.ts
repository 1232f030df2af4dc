import { Command, Option } from 'commander';
import { platform, repeated, wholeNumber, withClusterOptions, withLaunchOptions, type RunOptions } from './options.js';

export function runCommand(): Command {
  const command = new Command('run')
    .summary('submit an MLflow project and follow it')
    .description('Submits an MLflow project, streams its logs and exits with its result. Ctrl-C cancels the run.')
    .argument('[uri]', "a folder or a Git URL, with an optional #subdirectory (default: the template's code, else .)")
    .option(
      '-e, --entry-point <name>',
      "the entry point, or a .py, .sh or .R file (default: main, or the folder's one script)",
    )
    .option('-v, --version <revision>', 'the Git branch, tag or commit')
    .addOption(new Option('-b, --backend <name>', 'accepted as by mlflow run').choices(['kubernetes']))
    .option('-c, --backend-config <file>', "MLflow's kubernetes_config.json, or its JSON text")
    .option('--image <image>', 'the image to run on, or to build on (default: docker_env.image)')
    .option('--environment [file]', "install the project's packages, also onto an image (default: if it has no image)")
    .option('--python <version>', "the environment's Python, such as 3.12")
    .option('--package-cache <claim>', 'a PersistentVolumeClaim that keeps downloads for later runs')
    .option('--repository <name>', 'build the code onto the image with Docker, and push it here')
    .option('--platform <linux/arch>', "the platform to build for (default: that of the cluster's nodes)", platform)
    .option('--build-image', 'insist on building; a repository implies it')
    .addOption(
      new Option('--code-in-image', 'send only the MLproject: the image has the code').conflicts([
        'repository',
        'buildImage',
      ]),
    )
    .option('--git-secret <name>', 'the Secret with which the cluster fetches a private Git URL')
    .option('--no-lfs', 'leave the files that Git LFS holds as pointers')
    .option('--template <name>', 'a ProjectRunTemplate that supplies defaults')
    .option('--env <name=value>', 'an environment variable (repeatable)', repeated)
    .option('--metric <name>', 'a value to read from the log or MLflow, such as loss (repeatable)', repeated)
    .option('--step <name>', 'the value that counts progress, such as epoch')
    .option('--total-steps <count>', 'the last step, for a percentage and an estimated end', wholeNumber)
    .addOption(new Option('--experiment-name <name>', 'the MLflow experiment').conflicts('experimentId'))
    .option('--experiment-id <id>', 'the MLflow experiment, by ID')
    .option('--run-name <name>', 'the name of the MLflow run')
    .option('--store-logs', 'keep the logs with the MLflow run')
    .option('--no-tracking', 'do not record the run in MLflow, whatever the environment says');
  return withClusterOptions(withLaunchOptions(command)).action(async (uri: string | undefined, options: RunOptions) => {
    const { submitProject } = await import('./submit/project.js');
    process.exitCode = await submitProject(uri, options);
  });
}
