import { createHash } from 'node:crypto';
import type { ConfigMap, Manifest } from '../../kube/objects.js';
import { isMlprojectName, maxMlprojectBytes } from '../../project/mlproject.js';
import { SourceError } from '../error.js';
import { archiveKey, inspectArchive, type Entries } from './archive.js';

const MAX_LINKS = 8;

export interface Contents {
  digest: string;
  mlproject?: Buffer;
}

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

  const archive = files.get(archiveKey);
  const packed = archive && (await inspectArchive(archive));
  if (!wantsMlproject) return { digest };
  // As in the pod, a key wins over the archive.
  const mlproject = mlprojectIn(new Map([...(packed ?? []), ...files]));
  if (mlproject && mlproject.length > maxMlprojectBytes) {
    throw new SourceError(`MLproject is larger than ${maxMlprojectBytes / 1024} KiB`);
  }
  return { digest, mlproject };
}

function mlprojectIn(entries: Entries): Buffer | undefined {
  const name = entries.has('MLproject') ? 'MLproject' : [...entries.keys()].find(isMlprojectName);
  if (name === undefined) return undefined;
  let entry = entries.get(name);
  for (let links = 0; typeof entry === 'string' && links < MAX_LINKS; links++) entry = entries.get(entry);
  if (Buffer.isBuffer(entry)) return entry;
  throw new SourceError(`${name} is a link that leads to no file of the project`);
}
