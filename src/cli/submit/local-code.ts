import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, isAbsolute, join } from 'node:path';
import { type FolderEntry, listFolder } from '../../image/folder.js';
import { isMlprojectName, maxMlprojectBytes } from '../../project/mlproject.js';
import { listNames } from '../../project/names.js';
import { CliError } from '../errors.js';
import { say } from '../follow/report.js';
import { checkOut, type Origin, originOf, workTreeOf } from './git.js';
import { folderWithin, leadsInto, type Location, withoutCredentials } from './location.js';

interface LocalCode {
  folder: string;
  origin: Origin;
  /** The top of the clone that holds the folder, unless the folder is the user's own. */
  checkout?: string;
}

/** A directory that goes when the program ends. */
export function scratchDirectory(): string {
  const path = mkdtempSync(join(tmpdir(), 'projectrun-'));
  process.once('exit', () => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** The project as a folder on this machine: the user's own, or a checkout. */
export async function localCode(location: Location, revision: string | undefined): Promise<LocalCode> {
  if ('url' in location) {
    const repoUrl = withoutCredentials(location.url);
    say(`Fetching ${repoUrl}`);
    const name = location.subPath ? `${repoUrl}#${location.subPath}` : repoUrl;
    return checkedOut(location.url, location.subPath ?? '', revision, { name, repoUrl });
  }
  const { folder } = location;
  const origin = await originOf(folder);
  if (revision === undefined) return { folder, origin };
  const tree = await workTreeOf(folder);
  if (!tree) throw new CliError(`--version needs a Git repository, and ${folder} is not in one`);
  return checkedOut(tree.top, tree.subPath, revision, { ...origin, dirty: false });
}

async function checkedOut(
  url: string,
  subPath: string,
  revision: string | undefined,
  origin: Origin,
): Promise<LocalCode> {
  const checkout = scratchDirectory();
  const found = await checkOut(url, revision, checkout);
  return { folder: folderWithin(checkout, subPath), origin: { ...origin, ...found }, checkout };
}

export function readMlproject(folder: string, checkout?: string): string | undefined {
  const names = readdirSync(folder).filter(isMlprojectName).sort();
  const path = (names.includes('MLproject') ? ['MLproject'] : names)
    .map((name) => join(folder, name))
    .find((each) => !existsSync(each) || statSync(each).isFile());
  if (path === undefined) return undefined;
  // A repository must not choose which of this machine's files goes into the run's spec.
  if (checkout !== undefined && !leadsInto(checkout, path)) {
    throw new CliError(`${basename(path)} is a link that leads to no file in the repository: commit the file itself`);
  }
  if (!existsSync(path)) throw new CliError(`${path} is a link that leads to no file: mend it, or remove it`);
  if (statSync(path).size > maxMlprojectBytes) throw new CliError(`${path} is over the limit of 256 KiB`);
  return new TextDecoder().decode(readFileSync(path)).replaceAll('\r\n', '\n');
}

export function checkScript(folder: string, script: string): void {
  if (!isAbsolute(script) && !existsSync(join(folder, script))) {
    throw new CliError(`"${script}" is neither an entry point nor a file in ${folder}`);
  }
}

/** What goes to the cluster. An image, as with `docker build`, holds what Git ignores too. */
export function filesToSend(folder: string, into: 'image' | 'ConfigMap'): FolderEntry[] {
  const entries = listFolder(folder, { gitignore: into === 'ConfigMap' });
  const links = entries.filter(({ leadsOut }) => leadsOut).map(({ path }) => path);
  if (links.length > 0)
    say(`warning: what these links point to is outside the folder, and not sent: ${listNames(links)}`);
  return entries;
}
