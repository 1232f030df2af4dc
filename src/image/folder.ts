import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, relative, sep } from 'node:path';
import dockerignore from '@balena/dockerignore';
import ignore, { type Ignore } from 'ignore';

export interface FolderEntry {
  /** Relative to the folder, with forward slashes. */
  path: string;
  size: number;
  /** It is a link to something outside the folder. */
  leadsOut?: boolean;
}

/** The rules of one .gitignore, and the directory that they are relative to. */
interface GitRules {
  base: string;
  rules: Ignore;
}

/** The folder's files, links and directories in a fixed order, without `.git` and what the ignore files exclude. */
export function listFolder(folder: string, { gitignore }: { gitignore: boolean }): FolderEntry[] {
  const patterns = readIgnoreFile(join(folder, '.dockerignore'));
  const docker = (dockerignore as unknown as typeof dockerignore.default)({ ignorecase: false }).add(patterns);
  // Unlike Git, Docker lets `!` bring a file back from inside an excluded directory.
  const exceptions = patterns.split('\n').filter((line) => line.trim().startsWith('!'));

  function* walk(directory: string, inherited: GitRules[]): Generator<FolderEntry> {
    const git = gitignore ? [...inherited, readGitRules(join(folder, directory))] : [];
    for (const name of readdirSync(join(folder, directory)).sort()) {
      const path = posix.join(directory, name);
      const stat = lstatSync(join(folder, path));
      if (name === '.git' || gitIgnores(git, join(folder, path), stat.isDirectory())) continue;
      const excluded = docker.ignores(path);
      if (stat.isDirectory()) {
        if (!excluded) yield { path, size: 0 };
        if (!excluded || exceptions.some((pattern) => mayReachInto(pattern, path))) yield* walk(path, git);
      } else if (!excluded && stat.isFile()) yield { path, size: stat.size };
      else if (!excluded && stat.isSymbolicLink()) yield { path, size: 0, leadsOut: leadsOut(folder, path) };
    }
  }
  return [...walk('', gitignore ? rulesAbove(folder) : [])];
}

function leadsOut(folder: string, link: string): boolean {
  const target = readlinkSync(join(folder, link));
  return isAbsolute(target) || join(dirname(link), target).split(sep)[0] === '..';
}

function mayReachInto(exception: string, directory: string): boolean {
  const [literal = ''] = posix.join('/', exception.trim().slice(1).trim()).split(/[*?[\\]/);
  return literal.startsWith(`/${directory}/`) || `/${directory}/`.startsWith(literal);
}

function readIgnoreFile(path: string): string {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : '';
}

function readGitRules(base: string): GitRules {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true });
  return { base, rules: rules.add(readIgnoreFile(join(base, '.gitignore'))) };
}

/** The .gitignore files between the top of the work tree and the folder, but for any that excludes the folder itself. */
function rulesAbove(folder: string): GitRules[] {
  const above: GitRules[] = [];
  for (let directory = folder; !existsSync(join(directory, '.git')); directory = dirname(directory)) {
    if (directory === dirname(directory)) return [];
    above.unshift(readGitRules(dirname(directory)));
  }
  return above.filter((rules) => !gitIgnores([rules], folder, true));
}

function gitIgnores(files: GitRules[], path: string, isDirectory: boolean): boolean {
  const verdicts = files.map(({ base, rules }) =>
    rules.test(relative(base, path).replaceAll(sep, '/') + (isDirectory ? '/' : '')),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}
