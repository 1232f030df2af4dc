#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { commands } from './commands.js';
import { completeCommand } from './completion.js';
import { EXIT, report } from './output.js';

// V8 would optimize undici's WebAssembly parser in the background, and each command would wait 0.2 s for that to exit.
setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');

const program = new Command('projectrun')
  .description('Machine-learning runs on Kubernetes.')
  .version(manifest.version)
  .enablePositionalOptions()
  .exitOverride();
for (const command of commands) program.addCommand(command().exitOverride());
program.addCommand(completeCommand(program).exitOverride(), { hidden: true });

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
