#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { cancelCommand } from './cancel.js';
import { EXIT, report } from './errors.js';
import { logsCommand } from './logs.js';
import { manifestsCommand } from './manifests.js';
import { operatorCommand } from './operator.js';
import { renderCommand } from './render.js';
import { rerunCommand } from './rerun.js';
import { runCommand } from './run.js';
import { scaleCommand } from './scale.js';
import { tensorboardCommand } from './tensorboard.js';
import { waitCommand } from './wait.js';

const program = new Command('projectrun')
  .description('Machine-learning runs on Kubernetes.')
  .version(manifest.version)
  .enablePositionalOptions()
  .exitOverride();
for (const command of [
  runCommand,
  waitCommand,
  logsCommand,
  cancelCommand,
  rerunCommand,
  tensorboardCommand,
  scaleCommand,
  renderCommand,
  manifestsCommand,
  operatorCommand,
]) {
  program.addCommand(command().exitOverride());
}

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? process.exitCode : report(error)),
);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.badInput;
  else process.exitCode = report(error);
}
