import type { Command } from 'commander';
import { suggest, type Candidate } from './suggest.js';
import { wordsOf } from './words.js';

/** For the scripts: the line `files`, or the line `words` and then one for each, with any description after a tab. */
export async function answer(program: Command, line: string): Promise<string> {
  const suggestion = suggest(program, wordsOf(line).slice(1));
  if (suggestion.kind === 'files') return 'files\n';
  if (suggestion.kind === 'words') return listed(suggestion.candidates);
  const { nouns, prefix, except, cluster } = suggestion;
  const { runNames } = await import('./run-names.js');
  // Where only one kind fits, its prefix may be left out.
  const asTyped = (name: string): string =>
    nouns.length === 1 && !name.startsWith(prefix) ? name.replace(/^.*\//, '') : name;
  const all = (await runNames(cluster, nouns)).map(asTyped);
  const names = all.filter((name) => name.startsWith(prefix) && !except.includes(name));
  return listed(names.map((word) => ({ word })));
}

function listed(candidates: Candidate[]): string {
  const lines = candidates.map(({ word, description }) =>
    description ? `${word}\t${description.replace(/\s+/g, ' ')}` : word,
  );
  return ['words', ...lines, ''].join('\n');
}
