// A sweep appends its values to a command, in one of a few forms. W&B has more forms, and puts them anywhere.
// Where appending is not enough, the command becomes a line of `sh` that rearranges its arguments.
import type { SweepSpec } from '../../api/sweep.js';
import { listNames } from '../../workload/diagnosis/messages.js';
import { quoted } from '../show/format.js';
import { pythonText, type Section } from './wandb-yaml.js';

const DEFAULT_COMMAND = ['${env}', '${interpreter}', '${program}', '${args}'];
const ENV = '/usr/bin/env';
/** With a group, so that splitting at it gives text and names in turn. */
const VARIABLE = /\$\{envvar:([A-Za-z_]\w*)\}/;

interface Form {
  /** Absent for flags, the default. */
  passAs?: SweepSpec['passAs'];
  /** Shell code that turns the appended arguments into those of the macro. */
  rewrite?: (booleans: string[]) => string | undefined;
}

const forEach = (body: string): string => `for a do shift; ${body}; done`;

function bareBooleans(booleans: string[]): string | undefined {
  if (booleans.length === 0) return undefined;
  const flags = (value: string): string => booleans.map((name) => quoted(`--${name}=${value}`)).join('|');
  return forEach(`case $a in ${flags('True')}) a=\${a%=*};; ${flags('False')}) continue;; esac; set -- "$@" "$a"`);
}

const FORMS = new Map<string, Form>([
  ['${args}', {}],
  ['${args_no_hyphens}', { passAs: 'words' }],
  ['${args_json}', { passAs: 'json' }],
  ['${args_no_boolean_flags}', { rewrite: bareBooleans }],
  ['${args_no_equals}', { rewrite: () => forEach('set -- "$@" "${a%%=*}" "${a#*=}"') }],
  ['${args_append_hydra}', { passAs: 'words', rewrite: () => forEach('set -- "$@" "+$a"') }],
  ['${args_override_hydra}', { passAs: 'words', rewrite: () => forEach('set -- "$@" "++$a"') }],
  [
    '${args_json_file}',
    // Some programs go by the file's extension.
    { passAs: 'json', rewrite: () => 'f=$(mktemp -d)/config.json && printf %s "$1" >"$f" || exit; set -- "$f"' },
  ],
]);

/** The words around the macro that stands for the values. */
export interface CommandLine extends Form {
  before: string[];
  after: string[];
}

/** Throws `InvalidSpec`. */
export function commandLineOf(file: Section): CommandLine | undefined {
  const words = wordsOf(file);
  if (!words) return undefined;
  const macros = words.filter((word) => FORMS.has(word));
  const [macro] = macros;
  if (macro === undefined) {
    return file.refuse(
      'has no ${args} as an item of its own, and wandb.config is not filled in here, so every run would be the same: add it, and read the values from the arguments',
      'command',
    );
  }
  if (macros.length > 1)
    file.refuse(`passes the values more than once, with ${listNames(macros)}: keep one`, 'command');
  const at = words.indexOf(macro);
  if (at === 0) file.refuse(`has no program before ${macro}: add one`, 'command');

  const variables = new Set(words.flatMap((word) => word.split(VARIABLE).filter((_part, index) => index % 2)));
  if (variables.size > 0)
    file.warn(`takes ${listNames(variables)} from the run's environment, not from yours: use --env`, 'command');
  return { ...FORMS.get(macro), before: words.slice(0, at), after: words.slice(at + 1) };
}

/** With all macros replaced but those for values and variables. */
function wordsOf(file: Section): string[] | undefined {
  const program = file.text('program');
  const given = file.take('command') ?? [];
  if (!Array.isArray(given))
    return file.refuse(
      'must be a list with an item for each argument, such as [python, train.py, "${args}"]',
      'command',
    );
  if (given.length === 0 && program === undefined) return undefined;
  if (given.some((item) => item instanceof Map)) file.refuse('has an item with ": " in it: quote the item', 'command');

  const written = given.length > 0 ? given.map(pythonText) : DEFAULT_COMMAND;
  if (program !== undefined && !written.some((word) => word === '${program}' || word === program))
    file.warn('is ignored, since command has no ${program}', 'program');
  else if (program?.includes('\\')) file.warn('has a backslash, which Linux takes as part of a name: use /', 'program');
  const inside = written.filter((word) => /.\$\{(?:args\w*|program)\}|\$\{(?:args\w*|program)\}./.test(word));
  if (inside.length > 0)
    file.warn(`keeps ${listNames(inside)} as text, as W&B does: a macro must be an item of its own`, 'command');

  const words = written.map((word) => expand(file, word, program));
  if (words.some((word) => word.includes('\0')))
    file.refuse('has a NUL character, which no argument can hold: remove it', 'command');
  if (words.reduce((sum, word) => sum + word.length + 1, 0) > 64 * 1024)
    file.refuse('is over 64 KiB: move it into a script', 'command');
  // A container's command is looked up in PATH anyway. `env` is needed only for its options and variables.
  return words[0] === ENV && !/^-|=/.test(words[1] ?? '') ? words.slice(1) : words;
}

function expand(file: Section, word: string, program: string | undefined): string {
  if (word === '${env}') return ENV;
  if (word === '${interpreter}') return 'python';
  if (word === '${program}') return program || file.refuse('is missing: name the script to run', 'program');
  if (!/^\$\{[^}]*\}$/.test(word) || FORMS.has(word) || VARIABLE.test(word)) return word;
  const known = ['${env}', '${interpreter}', '${program}', '${envvar:NAME}', ...FORMS.keys()];
  return file.refuse(`has the unknown macro ${listNames([word])}: use ${known.join(', ')}`, 'command');
}

/** The command to which the sweep appends its values. `booleans` are the parameters that can be true or false. */
export function commandOf({ before, after, rewrite }: CommandLine, booleans: string[]): string[] {
  const preamble = rewrite?.(booleans);
  if (!preamble && after.length === 0 && !before.some((word) => VARIABLE.test(word))) return before;
  const line = ['exec', ...before.map(shellWord), '"$@"', ...after.map(shellWord)].join(' ');
  return ['sh', '-c', preamble ? `${preamble}; ${line}` : line, 'sh'];
}

/** A variable that is not set ends the run, with its name. */
function shellWord(word: string): string {
  const parts = word.split(VARIABLE).map((part, index) => (index % 2 ? `"\${${part}?}"` : part && quoted(part)));
  return parts.join('') || "''";
}
