import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Header, Pack } from 'tar';
import type { FolderEntry } from './folder.js';

/** Not 1970: zip files, and so Python wheels, cannot hold a date before 1980. */
const fixedTime = new Date('2000-01-01T00:00:00Z');

/** A tar that depends only on names, content and the executable bit, and whose files any user can read. */
export function archive(
  folder: string,
  entries: FolderEntry[],
  { umask = 0o022, ...options }: { prefix?: string; gzip?: boolean; umask?: number },
): AsyncIterable<Buffer> {
  const pack = new Pack({
    ...options,
    cwd: folder,
    // `portable` also takes the right to write from all but the owner, so the rest of it is done below.
    portable: umask !== 0,
    strict: true,
    // The paths are relative. The library would take `c:x` and `\x` for absolute ones of Windows.
    preservePaths: true,
    noDirRecurse: true,
    mtime: fixedTime,
    filter(_path, stat) {
      // Whether two equal files are hard links of each other is not content.
      if ('nlink' in stat) stat.nlink = 1;
      return true;
    },
    onWriteEntry(entry) {
      const { stat } = entry;
      if (!stat) return;
      stat.mode = (stat.mode & ~0o7777) | ((stat.mode & 0o100 ? 0o777 : 0o666) & ~umask);
      Object.assign(stat, { uid: 0, gid: 0, dev: 0, ino: 0, atime: fixedTime, ctime: fixedTime });
      entry.myuser = '';
    },
  });
  for (const { path } of entries) pack.add(path);
  return pack.end();
}

/** Where MLflow puts the code. */
const codePath = '/mlflow/projects/code/';
const block = 512;

export interface BaseImage {
  name: string;
  id: string;
  user: string;
}

/**
 * Writes the build context to `file` and returns its hash. dockerode would send what .dockerignore excludes, and
 * hashing the very bytes that are built means that an edit made meanwhile cannot end up under the wrong tag.
 */
export async function writeContext(
  folder: string,
  entries: FolderEntry[],
  base: BaseImage,
  file: string,
): Promise<string> {
  const hash = createHash('sha256').update(base.id);
  const owner = /^[\w.-]+(?::[\w.-]+)?$/.test(base.user) ? `--chown=${base.user} ` : '';
  const dockerfile = `FROM ${base.name}\nCOPY ${owner}projects/ ${posix.dirname(codePath)}/\nWORKDIR ${codePath}\n`;
  // Any user must be able to write in the code, since a cluster may assign one. Only the owner can chmod it.
  await pipeline(async function* () {
    yield tarMember('Dockerfile', Buffer.from(dockerfile));
    for await (const chunk of archive(folder, [{ path: '.', size: 0 }, ...entries], {
      prefix: 'projects/code',
      umask: 0,
    })) {
      hash.update(chunk);
      yield chunk;
    }
  }, createWriteStream(file));
  return hash.digest('hex');
}

function tarMember(path: string, content: Buffer): Buffer {
  const member = Buffer.alloc(block * (1 + Math.ceil(content.length / block)));
  new Header({ path, type: 'File', mode: 0o644, size: content.length, mtime: fixedTime }).encode(member);
  content.copy(member, block);
  return member;
}
