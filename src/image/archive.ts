import { Pack } from 'tar';
import type { FolderEntry } from './folder.js';

/** Not 1970: zip files, and so Python wheels, cannot hold a date before 1980. */
export const fixedTime = new Date('2000-01-01T00:00:00Z');

/** A tar that depends only on names, content and the executable bit, and whose files any user can read. */
export function archive(
  folder: string,
  entries: FolderEntry[],
  options: { prefix?: string; gzip?: boolean },
): AsyncIterable<Buffer> {
  const pack = new Pack({
    ...options,
    cwd: folder,
    portable: true,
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
    onWriteEntry({ stat }) {
      if (stat) stat.mode = (stat.mode & ~0o7777) | (stat.mode & 0o100 ? 0o755 : 0o644);
    },
  });
  for (const { path } of entries) pack.add(path);
  return pack.end();
}
