import { createHash } from 'node:crypto';
import type { ConfigMap, Manifest } from '../../kube/objects.js';
import { isMlprojectName, maxMlprojectBytes } from '../../project/mlproject.js';
import { SourceError } from '../error.js';
import { archiveKey, inspectArchive } from './archive.js';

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
  const mlproject = mlprojectIn(files) ?? (packed && mlprojectIn(packed));
  if (mlproject && mlproject.length > maxMlprojectBytes) {
    throw new SourceError(`MLproject is larger than ${maxMlprojectBytes / 1024} KiB`);
  }
  return { digest, mlproject };
}

function mlprojectIn(files: Map<string, Buffer>): Buffer | undefined {
  return files.get('MLproject') ?? [...files].find(([name]) => isMlprojectName(name))?.[1];
}
