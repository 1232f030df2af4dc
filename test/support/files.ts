import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export type Files = Record<string, string | Uint8Array | { link: string }>;

/** Writes files and links under `folder`. Whatever starts with `#!` is executable. */
export function writeFiles(folder: string, files: Files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === 'object' && 'link' in content) symlinkSync(content.link, path);
    else writeFileSync(path, content, { mode: Buffer.from(content.slice(0, 2)).toString() === '#!' ? 0o755 : 0o644 });
  }
  return folder;
}
