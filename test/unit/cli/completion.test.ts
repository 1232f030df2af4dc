import { homedir } from 'node:os';
import { Command, Option } from 'commander';
import { expect, test } from 'vitest';
import { suggest } from '../../../src/cli/completion/suggest.js';
import { wordsOf } from '../../../src/cli/completion/words.js';
import { withClusterOptions } from '../../../src/cli/options.js';

test.for<[string, string[]]>([
  ['a  b', ['a', 'b']],
  ['a b ', ['a', 'b', '']],
  ['a \\\n b\\ ', ['a', 'b ']],
  [`'a $NS' "b \\"$NS\\"" --n=\${NS}x ''`, ['a $NS', 'b "team"', '--n=teamx', '']],
  ['~/a b~/c "open ', [`${homedir()}/a`, 'b~/c', 'open ']],
  ['$(date) `date`', ['$(date)', '`date`']],
])('the words of %j', ([line, words]) => {
  expect(wordsOf(line, { NS: 'team' })).toEqual(words);
});

const program = new Command('projectrun');
withClusterOptions(program.command('delete').alias('rm').argument('[runs|sweeps...]').option('-y, --yes'));
program.command('describe').argument('<run>');
program.command('secret', { hidden: true });
program
  .command('run')
  .argument('[uri]')
  .argument('[command...]')
  .option('--needs <run>')
  .option('--environment [file]')
  .option('--image <image>')
  .addOption(new Option('--internal').hideHelp())
  .addOption(new Option('-o, --output <format>').choices(['json', 'yaml']));

const after = (line: string) => suggest(program, wordsOf(line));

test.for<[string, string]>([
  ['', 'delete describe run help'],
  ['help de', 'delete describe'],
  ['nonsense ', ''],
  ['run --i', '--image'],
  ['run -o', '-o'],
  ['run -o ', 'json yaml'],
  ['run --output=j', 'json'],
  ['run --unknown=', ''],
  ['run --image ', ''],
  ['run --environment --n', '--needs'],
  ['run --image -o ', 'files'],
  ['run --environment ', 'files'],
  ['run . -- python --', 'files'],
  ['run --needs ', 'runs'],
  ['describe ', 'runs'],
  ['describe wine ', ''],
  ['delete -n ', ''],
])('after %j come: %s', ([line, expected]) => {
  const found = after(line);
  expect(found.kind === 'words' ? found.candidates.map(({ word }) => word).join(' ') : found.kind).toBe(expected);
});

test.for(['-n team', '-nteam', '-yn team', '--namespace=team', '-n first --namespace team'])(
  'runs come from the namespace in %s, less those that are named',
  (flags) => {
    expect(after(`rm a ${flags} --context c --kubeconfig=k b w`)).toEqual({
      kind: 'runs',
      nouns: ['run', 'sweep'],
      prefix: 'w',
      except: ['a', 'b'],
      cluster: { namespace: 'team', context: 'c', kubeconfig: 'k' },
    });
  },
);
