import { posix } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { SourceError } from '../error.js';

export const archiveKey = 'project.tar.gz';
const maxUnpackedMiB = 32;

/** By path: a file's bytes, or the path that a link leads to. */
export type Entries = Map<string, Buffer | string>;

/** Checks that an archive is safe to unpack, and returns what it holds. */
export async function inspectArchive(archive: Buffer): Promise<Entries> {
  const found: Entries = new Map();
  const faults: string[] = [];
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  parser.on('error', (error: Error) => faults.push(`is not a tar archive (${error.message})`));
  parser.on('entry', (entry: ReadEntry) => {
    const name = posix.normalize(entry.path);
    if (entry.path.startsWith('/') || entry.path.split('/').includes('..')) {
      faults.push(`holds ${JSON.stringify(entry.path.slice(0, 200))}, a path outside the project`);
    } else if (entry.linkpath) {
      // A symbolic link starts from its own folder, a hard link from the archive's top.
      found.set(name, posix.join(entry.type === 'Link' ? '.' : posix.dirname(name), entry.linkpath));
    } else if (entry.type === 'File') {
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
