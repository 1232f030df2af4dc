import { Command } from 'commander';
import { withExamples } from './options.js';
import { codeOperands, withCode, withRunSettings, type RunOptions } from './run-flags.js';

export function runCommand(): Command {
  const command = new Command('run')
    .summary('submit a command or an MLflow project, and follow it')
    .description('Submits a folder or a Git URL, streams its logs and exits with its result. Ctrl-C cancels the run.');
  withExamples(
    withRunSettings(withCode(command)),
    'run . --gpu 1 --memory 16Gi --volume data:/data --secret wandb -- python train.py --lr 1e-3',
    'run https://git.example/ml/models.git -v v1.2 -P alpha=0.5',
  );
  return command.action(async () => {
    const [{ uri, command: words }, { submitProject }] = await Promise.all([
      codeOperands(command.args),
      import('./submit/project.js'),
    ]);
    process.exitCode = await submitProject(uri, { ...command.opts<RunOptions>(), command: words });
  });
}
