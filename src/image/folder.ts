import { isUtf8 } from 'node:buffer';
import { existsSync, lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, isAbsolute, join, posix, sep } from 'node:path';
import { DockerRules, readIgnoreFile } from './dockerignore.js';

export interface FolderEntry {
  /** Relative to the folder, with forward slashes. */
  path: string;
  size: number;
  /** It is a link to something outside the folder. */
  leadsOut?: boolean;
}

export interface Listing {
  /** Files, links and directories, in a fixed order. */
  entries: FolderEntry[];
  /** The outermost paths that stay behind, the shallowest first. A directory's ends in a slash. */
  leftOut: { path: string; by: 'Git' | '.dockerignore' }[];
  /** The outermost paths that go although Git ignores them. */
  takenBack: string[];
  /** Names that would go but are not UTF-8, with their bytes spelt out. They are not among the entries. */
  notUtf8: string[];
}

export interface Candidate {
  absolute: string;
  isDirectory: boolean;
}

/** What Git ignores in one work tree, or in a folder outside any. */
export interface GitRules {
  ignored<T extends Candidate>(candidates: T[]): Promise<T[]>;
  /** The rules in a directory that has a `.git` of its own. */
  nested(directory: string): Promise<GitRules>;
}

interface Directory {
  path: string;
  /** The path itself, or its outermost folder, if Git ignores that. */
  ignoredAs?: string;
}

interface Child extends Directory, Candidate {
  name: Buffer;
  stat: Stats;
}

/** The folder without `.git`, what .dockerignore excludes, and what Git ignores and .dockerignore does not take back. */
export async function listFolder(folder: string, git: GitRules): Promise<Listing> {
  const docker = new DockerRules(readIgnoreFile(join(folder, '.dockerignore')));
  const found: Listing = { entries: [], leftOut: [], takenBack: [], notUtf8: [] };

  /** Records a child, and returns whether to look inside it. */
  function visit({ path, name, stat, absolute, isDirectory, ignoredAs }: Child): boolean {
    const isIgnored = ignoredAs !== undefined && !docker.takesBack(path, ignoredAs);
    const isExcluded = docker.excludes(path);
    if (isIgnored || isExcluded) {
      found.leftOut.push({ path: isDirectory ? `${path}/` : path, by: isExcluded ? '.dockerignore' : 'Git' });
      return isDirectory && isUtf8(name) && docker.mayReachInto(path);
    }
    if (!isUtf8(name)) {
      found.notUtf8.push(path.replace(/[^/]*$/, () => spelt(name)));
      return false;
    }
    if (ignoredAs !== undefined) found.takenBack.push(path);
    if (stat.isSymbolicLink()) {
      const target = readlinkSync(absolute, 'buffer');
      if (isUtf8(target)) found.entries.push({ path, size: 0, leadsOut: leadsOut(path, target.toString()) });
      else found.notUtf8.push(`${path} -> ${spelt(target)}`);
    } else found.entries.push({ path, size: isDirectory ? 0 : stat.size });
    return isDirectory;
  }

  // A whole level at a time, since each question to Git starts a process.
  async function walk(level: Directory[], rules: GitRules): Promise<void> {
    const children = level.flatMap((directory) => childrenOf(folder, directory));
    for (const child of await rules.ignored(children.filter(({ ignoredAs }) => ignoredAs === undefined)))
      child.ignoredAs = child.path;
    const next: Child[] = [];
    for (const child of children.filter(visit)) {
      const isRepository = child.ignoredAs === undefined && existsSync(join(child.absolute, '.git'));
      if (isRepository) await walk([child], await rules.nested(child.absolute));
      else next.push(child);
    }
    if (next.length > 0) await walk(next, rules);
  }

  await walk([{ path: '' }], git);
  const key = ({ path }: FolderEntry): string => path.replaceAll('/', '\0');
  found.entries.sort((a, b) => (key(a) < key(b) ? -1 : 1));
  const taken = new Set(found.takenBack);
  return {
    ...found,
    leftOut: outermost(found),
    takenBack: [...taken].filter((path) => !taken.has(posix.dirname(path))),
  };
}

/** Names are read as bytes, since text would hide those that are not UTF-8. Pipes, sockets and devices are skipped. */
function childrenOf(folder: string, { path: directory, ignoredAs }: Directory): Child[] {
  const prefix = Buffer.from(join(folder, directory, sep));
  return readdirSync(prefix, 'buffer')
    .filter((name) => name.toString() !== '.git')
    .sort((a, b) => a.compare(b))
    .map((name) => {
      const path = posix.join(directory, name.toString());
      const stat = lstatSync(Buffer.concat([prefix, name]));
      return { path, name, stat, absolute: join(folder, path), isDirectory: stat.isDirectory(), ignoredAs };
    })
    .filter(({ stat }) => stat.isFile() || stat.isDirectory() || stat.isSymbolicLink());
}

/** A directory stands for all that it holds, unless something in it was taken back. */
function outermost({ entries, leftOut }: Listing): Listing['leftOut'] {
  const inUse = new Set(entries.flatMap(({ path }) => foldersOf(path)).map((path) => `${path}/`));
  const whole = leftOut.filter(({ path }) => !inUse.has(path));
  const paths = new Set(whole.map(({ path }) => path));
  return whole.filter(({ path }) => !paths.has(`${posix.dirname(path)}/`));
}

/** The folders that a relative path lies in, the innermost first. */
export function foldersOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === '.' ? [] : [parent, ...foldersOf(parent)];
}

function leadsOut(link: string, target: string): boolean {
  return isAbsolute(target) || join(dirname(link), target).split(sep)[0] === '..';
}

function spelt(name: Buffer): string {
  return name.toString('latin1').replace(/[^ -~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
}
