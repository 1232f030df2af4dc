import { execFile } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { oneLine } from '../../run/diagnosis/text.js';
import { CliError } from '../errors.js';
import { withoutCredentials } from './location.js';

/** Where the code came from, as far as this machine knows. */
export interface Origin {
  /** As MLflow's `mlflow.source.name`. */
  name: string;
  repoUrl?: string;
  commit?: string;
  branch?: string;
  dirty?: boolean;
}

async function git(directory: string, ...args: string[]): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)('git', args, { cwd: directory, maxBuffer: 2 ** 28 });
    return stdout.trim();
  } catch (error) {
    const { code, stderr = '' } = error as { code?: string; stderr?: string };
    const cause = code === 'ENOENT' ? 'Git is not installed' : oneLine(withoutCredentials(stderr));
    throw new CliError(`git ${args[0] ?? ''} failed: ${cause}`);
  }
}

function ask(directory: string, ...args: string[]): Promise<string | undefined> {
  return git(directory, ...args).catch(() => undefined);
}

export async function workTreeOf(folder: string): Promise<{ top: string; subPath: string } | undefined> {
  const [top, prefix = ''] = (await ask(folder, 'rev-parse', '--show-toplevel', '--show-prefix'))?.split('\n') ?? [];
  return top ? { top, subPath: prefix.replace(/\/$/, '') } : undefined;
}

export async function originOf(folder: string): Promise<Origin> {
  const [tree, commit, changes, remotes] = await Promise.all([
    workTreeOf(folder),
    ask(folder, 'rev-parse', '--verify', 'HEAD'),
    ask(folder, '--no-optional-locks', 'status', '--porcelain', '--untracked-files=normal', '.'),
    ask(folder, 'config', '--get-regexp', String.raw`^remote\..*\.url$`),
  ]);
  if (!tree) return { name: folder };
  const url = /^\S+ (.*)/.exec(remotes ?? '')?.[1];
  const name = pathToFileURL(tree.top).href + (tree.subPath && `#${tree.subPath}`);
  return { name, commit, repoUrl: url && withoutCredentials(url), dirty: Boolean(changes) };
}

/** Clones into an empty directory, with the user's own credentials, and checks out a revision with its submodules. */
export async function checkOut(
  url: string,
  revision: string | undefined,
  into: string,
): Promise<Pick<Origin, 'commit' | 'branch'>> {
  if (revision?.startsWith('-')) throw new CliError(`"${revision}" is not a Git revision`);
  await git(into, 'clone', '--quiet', '--no-checkout', '--', url, '.');
  const branch = revision && (await ask(into, 'show-ref', '--verify', `refs/remotes/origin/${revision}`)) && revision;
  const find = (name: string): Promise<string | undefined> => ask(into, 'rev-parse', '--verify', `${name}^{commit}`);
  let commit = await find(branch ? `refs/remotes/origin/${branch}` : (revision ?? 'HEAD'));
  // A clone lacks what no branch or tag reaches, such as a pull request.
  if (!commit && revision && (await ask(into, 'fetch', 'origin', revision)) !== undefined)
    commit = await find('FETCH_HEAD');
  if (!commit) throw new CliError(`${withoutCredentials(url)} has no branch, tag or commit "${revision ?? 'HEAD'}"`);
  await git(into, 'checkout', '--quiet', '--detach', commit);
  await git(into, 'submodule', 'update', '--quiet', '--init', '--recursive');
  return { commit, branch: branch || undefined };
}
