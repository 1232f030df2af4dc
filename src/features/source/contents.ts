import { createHash } from 'node:crypto';
import PQueue from 'p-queue';
import QuickLRU from 'quick-lru';
import type { ConfigMap, Manifest } from '../../kube/objects.js';
import { maxMlprojectBytes } from '../project/limits.js';
import { isMlprojectName } from '../project/mlproject.js';
import { archiveKey, inspectArchive, SourceError, type Entries, type File } from './archive.js';

const MAX_LINKS = 8;

export interface Contents {
  digest: string;
  mlproject?: Buffer;
}

/** The runs of a sweep have one archive between them. */
const inspected = new QuickLRU<string, Promise<Contents>>({ maxSize: 16 });
/** The list of an archive's entries can take tens of MiB. */
const inspections = new PQueue({ concurrency: 2 });

export function frozenCopy({ data, binaryData }: ConfigMap, metadata: Manifest['metadata']): Manifest {
  return { metadata, immutable: true, data, binaryData };
}

/** Throws `SourceError` for files that no pod could use. */
export async function contentsOf(
  { data = {}, binaryData = {} }: ConfigMap,
  wantsMlproject: boolean,
): Promise<Contents> {
  const files = new Map([
    ...Object.entries(data).map(([key, value]) => [key, Buffer.from(value)] as const),
    ...Object.entries(binaryData).map(([key, value]) => [key, Buffer.from(value, 'base64')] as const),
  ]);
  const hash = createHash('sha256');
  for (const [key, file] of [...files].sort(([a], [b]) => (a < b ? -1 : 1)))
    hash.update(`${key} ${file.length}\n`).update(file);
  const digest = `sha256:${hash.digest('hex')}`;

  const key = `${digest} ${wantsMlproject}`;
  const inspect = async (): Promise<Contents> => ({ digest, mlproject: await inspectFiles(files, wantsMlproject) });
  if (!files.has(archiveKey)) return inspect();
  const contents = inspected.get(key) ?? inspections.add(inspect);
  inspected.set(key, contents);
  return contents;
}

async function inspectFiles(files: Map<string, Buffer>, wantsMlproject: boolean): Promise<Buffer | undefined> {
  const archive = files.get(archiveKey);
  const isWanted = (path: string, size: number): boolean => path === 'MLproject' && size <= maxMlprojectBytes;
  const entries: Entries = archive ? await inspectArchive(archive, isWanted) : new Map<string, File>();
  if (!wantsMlproject) return undefined;
  // As in the pod, a key wins over the archive.
  for (const [key, file] of files) entries.set(key, { size: file.length, read: () => Promise.resolve(file) });
  const mlproject = mlprojectIn(entries);
  if (mlproject && mlproject.size > maxMlprojectBytes) {
    throw new SourceError(`MLproject is larger than ${maxMlprojectBytes / 1024} KiB`);
  }
  return mlproject?.read();
}

function mlprojectIn(entries: Entries): File | undefined {
  const name = entries.has('MLproject') ? 'MLproject' : [...entries.keys()].find(isMlprojectName);
  if (name === undefined) return undefined;
  let entry = entries.get(name);
  for (let links = 0; entry && 'follow' in entry && links < MAX_LINKS; links++) entry = entries.get(entry.follow());
  if (entry && 'read' in entry) return entry;
  throw new SourceError(`${name} is a link that leads to no file of the project`);
}
