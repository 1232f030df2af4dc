import type { Command } from 'commander';
import { cancelCommand } from './cancel.js';
import { logsCommand } from './logs.js';
import { manifestsCommand } from './manifests.js';
import { operatorCommand } from './operator.js';
import { releaseCommand } from './release.js';
import { renderCommand } from './render.js';
import { rerunCommand } from './rerun.js';
import { runCommand } from './run.js';
import { scaleCommand } from './scale.js';
import { tensorboardCommand } from './tensorboard.js';
import { waitCommand } from './wait.js';

/** In the order of `--help`. */
export const commands: (() => Command)[] = [
  runCommand,
  waitCommand,
  logsCommand,
  cancelCommand,
  rerunCommand,
  tensorboardCommand,
  scaleCommand,
  renderCommand,
  manifestsCommand,
  releaseCommand,
  operatorCommand,
];
