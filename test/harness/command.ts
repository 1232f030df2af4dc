import { execa } from 'execa';
import { ROOT } from './paths.js';
import { SetupError } from './prerequisites.js';

/** Runs a command's body. What the user has to put right is one line, with no stack. */
export async function main(body: () => Promise<number | undefined>) {
  try {
    process.exit((await body()) ?? 0);
  } catch (error) {
    console.error(error instanceof SetupError ? error.message : error);
    process.exit(error instanceof SetupError ? 2 : 1);
  }
}

export const VITEST = 'node_modules/.bin/vitest';

export const build = () => execa('npm', ['run', '--silent', 'build'], { cwd: ROOT });

/** Options for a program that takes over the terminal, and whose exit status becomes ours. */
export const FOREGROUND = { stdio: 'inherit', reject: false } as const;
