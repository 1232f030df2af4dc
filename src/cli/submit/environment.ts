import { lstatSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { environmentSpec, type EnvironmentSpec } from '../../api/environment.js';
import type { RunSpec } from '../../api/run-spec.js';
import { decode, environmentOf, filesToRead, mayNeedEnvironment } from '../../features/environment/recipe.js';
import { checkRequirement, logicalLines, malformed, type Line } from '../../features/environment/requirements.js';
import type { Mlproject } from '../../features/project/mlproject.js';
import type { FolderEntry } from '../../image/folder.js';
import { CliError } from '../output.js';
import type { RunSettings } from '../run-flags.js';
import { leadsInto } from './location.js';

/** A run's `environment` replaces its template's whole, so what the flags do not give is carried over. */
export function environmentFor(
  { environment, python, packageCache }: RunSettings,
  inherited?: EnvironmentSpec,
): EnvironmentSpec | undefined {
  if ((environment ?? python ?? packageCache) === undefined) return undefined;
  const { lockRef, ...unlocked } = inherited ?? {};
  // The versions that were locked are those of another file or Python.
  const isAnew = typeof environment === 'string' || python !== undefined;
  const { data, error } = environmentSpec.safeParse({
    ...(isAnew ? unlocked : inherited),
    ...(typeof environment === 'string' && { file: environment }),
    ...(python !== undefined && { python }),
    ...(packageCache !== undefined && { cache: { claimName: packageCache } }),
  });
  if (data) return data;
  const flags: Record<string, string> = { file: '--environment', python: '--python', cache: '--package-cache' };
  const [issue] = error.issues;
  throw new CliError(`${flags[String(issue?.path[0])] ?? ''}: ${issue?.message ?? ''}`);
}

/** Reads the environment's file as the operator will, and the files that it includes. Throws `InvalidSpec`. */
export function checkEnvironment(
  spec: RunSpec,
  project: Mlproject | undefined,
  folder: string,
  entries: FolderEntry[],
): void {
  const uploaded = { ...spec, source: { configMap: { name: 'upload' } } };
  if (!mayNeedEnvironment(uploaded, project)) return;
  // A link to a folder is sent as one entry.
  const isSent = (path: string): boolean =>
    entries.some(
      (entry) =>
        path === entry.path ||
        (path.startsWith(`${entry.path}/`) && lstatSync(join(folder, entry.path)).isSymbolicLink()),
    );
  const read = (path: string): Buffer | undefined => {
    const full = join(folder, path);
    return isSent(path) && leadsInto(folder, full) && statSync(full).isFile() ? readFileSync(full) : undefined;
  };
  const files = new Map(
    filesToRead(spec, project).flatMap((path) => {
      const bytes = read(path);
      return bytes ? [[path, bytes] as const] : [];
    }),
  );
  const { status, lines = [] } = environmentOf(uploaded, project, files) ?? {};
  if (status?.file === undefined) return;

  const seen = new Set([status.file]);
  const check = (file: string, base: string, all: Line[]): void => {
    for (const line of all) {
      const included = checkRequirement(file, line);
      const path = included === undefined ? undefined : posix.join(base, included);
      if (path === undefined || seen.has(path)) continue;
      seen.add(path);
      const bytes = read(path);
      if (!bytes)
        throw malformed(
          file,
          line,
          'names a file that is not among those sent: check its path, and that it is not ignored',
        );
      check(path, posix.dirname(path), logicalLines(path, decode(bytes)));
    }
  };
  check(status.file, /\.ya?ml$/i.test(status.file) ? (status.recipe.folder ?? '.') : posix.dirname(status.file), lines);
}
