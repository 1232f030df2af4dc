import { posix } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { isMlprojectName } from '../../project/mlproject.js';
import { SourceError } from '../error.js';

export const archiveKey = 'project.tar.gz';
const maxUnpackedMiB = 32;

/** Checks that an archive is safe to unpack, and returns the files at its top that could be its MLproject. */
export async function inspectArchive(archive: Buffer): Promise<Map<string, Buffer>> {
  const found = new Map<string, Buffer>();
  const faults: string[] = [];
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  parser.on('error', (error: Error) => faults.push(`is not a tar archive (${error.message})`));
  parser.on('entry', (entry: ReadEntry) => {
    const name = posix.normalize(entry.path);
    if (entry.path.startsWith('/') || entry.path.split('/').includes('..')) {
      faults.push(`holds ${JSON.stringify(entry.path.slice(0, 200))}, a path outside the project`);
    } else if (isMlprojectName(name) && entry.type === 'SymbolicLink') {
      faults.push(`holds ${name} as a link: pack the file itself`);
    } else if (isMlprojectName(name) && entry.type === 'File') {
      const chunks: Buffer[] = [];
      entry.on('data', (chunk) => chunks.push(chunk)).on('end', () => found.set(name, Buffer.concat(chunks)));
    }
    entry.resume();
  });
  const tar = await inflate(archive);
  // The parser would inflate a second layer by itself, with no limit.
  if (tar[0] === 0x1f && tar[1] === 0x8b) throw new SourceError(`${archiveKey} is compressed twice`);
  parser.end(tar);
  if (faults[0]) throw new SourceError(`${archiveKey} ${faults[0]}`);
  return found;
}

async function inflate(archive: Buffer): Promise<Buffer> {
  try {
    return await promisify(gunzip)(archive, { maxOutputLength: maxUnpackedMiB * 2 ** 20 });
  } catch (error) {
    throw new SourceError(
      error instanceof RangeError
        ? `${archiveKey} unpacks to more than ${maxUnpackedMiB} MiB: use source.git or an image`
        : `${archiveKey} is not a gzip file: make it with "tar -czf" and put it under binaryData`,
    );
  }
}
