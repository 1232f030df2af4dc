import { Command, Option } from 'commander';
import { platform, withExamples } from './options.js';
import { splitOperands, withRunSettings, type RunOptions } from './run-flags.js';

export function runCommand(): Command {
  const command = new Command('run')
    .summary('submit a command or an MLflow project, and follow it')
    .description('Submits a folder or a Git URL, streams its logs and exits with its result. Ctrl-C cancels the run.')
    .usage('[options] [uri] [-- command...]')
    .argument('[uri]', "a folder or a Git URL, with an optional #subdirectory (default: the template's code, else .)")
    .argument('[command...]', 'after --, the program and its arguments (default: the entry point)')
    .optionsGroup('The code:')
    .option(
      '-e, --entry-point <name>',
      "the entry point, or a .py, .sh or .R file (default: main, or the folder's one script)",
    )
    .option('-v, --version <revision>', 'the Git branch, tag or commit')
    .option('--git-secret <name>', 'the Secret with which the cluster fetches a private Git URL')
    .option('--no-lfs', 'leave the files that Git LFS holds as pointers')
    .option('--template <name>', 'a ProjectRunTemplate that supplies defaults')
    .addOption(new Option('-b, --backend <name>', 'accepted as by mlflow run').choices(['kubernetes']))
    .option('-c, --backend-config <file>', "MLflow's kubernetes_config.json, or its JSON text")
    .option('--repository <name>', 'build the code onto the image with Docker, and push it here')
    .option('--platform <linux/arch>', "the platform to build for (default: that of the cluster's nodes)", platform)
    .option('--build-image', 'insist on building; a repository implies it')
    .addOption(new Option('--code-in-image', 'send no code: the image has it').conflicts(['repository', 'buildImage']));
  withExamples(
    withRunSettings(command),
    'run . --gpu 1 --memory 16Gi --volume data:/data --secret wandb -- python train.py --lr 1e-3',
    'run https://git.example/ml/models.git -v v1.2 -P alpha=0.5',
  );
  return command.action(async () => {
    const { argument, command: words } = splitOperands(command.args, process.argv);
    const [{ submitProject }, { isLocation }] = await Promise.all([
      import('./submit/project.js'),
      import('./submit/location.js'),
    ]);
    // A folder is no program: in `run -- "$folder"`, the dashes only end the flags.
    const isProject = argument === undefined && words?.length === 1 && words.every(isLocation);
    const options = { ...command.opts<RunOptions>(), command: isProject ? undefined : words };
    process.exitCode = await submitProject(isProject ? words[0] : argument, options);
  });
}
