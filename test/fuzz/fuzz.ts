import { fork } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

const HEAP_MIB = 192;
/** Ends a reader that never returns. The child has a far lower limit for those that do. */
const SILENCE_MS = 60_000;

/** Fuzzes one target in a process with a small heap. Throws with the input that broke it. */
export async function fuzz(name: string, seed: number, runs: number) {
  const child = fork(new URL('child.ts', import.meta.url), [name, String(seed), String(runs)], {
    execArgv: ['--import', 'tsx', '--import', './scripts/raw-text.mjs', `--max-old-space-size=${HEAP_MIB}`],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const watchdog = setTimeout(() => child.kill('SIGKILL'), SILENCE_MS);
  let input: unknown;
  child.on('message', (message) => {
    input = message;
    watchdog.refresh();
  });
  const [errors, [exitCode]] = await Promise.all([text(child.stderr!), once(child, 'close')]);
  clearTimeout(watchdog);
  if (exitCode === 0) return;
  const cause = child.killed ? `no answer in ${SILENCE_MS / 1000} s` : errors.slice(0, 2000);
  throw new Error(
    `${name} fails on ${String(input)}\n${cause}\nTo repeat: npm run fuzz -- --seed ${seed} --runs ${runs} ${name}`,
  );
}
