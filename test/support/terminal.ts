import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { until } from '../harness/index.js';

export const quoted = (...words: string[]) => words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');

/** Runs a shell's command line in a real terminal of 30 rows and 200 columns. */
export function inTerminal(line: string, options: { env?: Record<string, string>; cwd?: string } = {}) {
  const command = `stty rows 30 cols 200; echo "on $(tty)."; ${line}`;
  const env = { SHELL: '/bin/sh', TERM: 'xterm', ...options.env };
  const script = execa('script', ['-qec', command, '/dev/null'], { ...options, env, reject: false });
  let [raw, seen] = ['', 0];
  script.stdout.on('data', (chunk) => (raw += String(chunk)));
  const screen = () => stripVTControlCharacters(raw);
  return {
    ended: script,
    raw: () => raw,
    type: (keys: string) => void script.stdin.write(keys),
    /** Waits for output that comes after what was last waited for. */
    async shows(pattern: RegExp) {
      const look = () => pattern.exec(screen().slice(seen));
      const match = await until(`the terminal to show ${pattern}`, look, { interval: 20, timeout: 60_000 }).catch(
        (error: unknown) => {
          throw new Error(`${String(error)}. It shows:\n${screen()}`);
        },
      );
      seen += match.index + match[0].length;
      return match;
    },
    stty: async (...args: string[]) => (await execa('stty', ['-F', /on (\S+)\./.exec(raw)![1]!, ...args])).stdout,
    close: () => void script.kill('SIGKILL'),
  };
}
